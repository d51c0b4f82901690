package dev.dowse.arch.x86;

import static java.util.Objects.requireNonNull;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import dev.dowse.arch.Flow;
import dev.dowse.arch.FunctionBody;
import dev.dowse.binary.elf.Extent;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The instructions of one function. They are found by following its jumps, so that data among them is not taken for
 * code: a breakpoint there would change the data.
 */
final class Body implements FunctionBody {
    private final Disassembly code;
    private final long start;
    private final List<Extent> extents;
    private final NavigableMap<Long, Instruction> instructions = new TreeMap<>();
    private final List<Long> orphans = new ArrayList<>();
    private final List<Long> undecoded = new ArrayList<>(0);
    private @Nullable NavigableMap<Long, List<Long>> jumpsByTarget;
    private @Nullable Flow flow;

    Body(Disassembly code, long start, List<Extent> extents) {
        this.code = code;
        this.start = start;
        this.extents = extents;
        follow(start, instructions);
        // Only the cases of a switch and the handlers of exceptions are reached in other ways.
        boolean jumpsIndirectly = hasFlow(FlowControl.INDIRECT_BRANCH);
        if (code.file().extentAt(start).isPresent()
                && (jumpsIndirectly || hasFlow(FlowControl.CALL) || hasFlow(FlowControl.INDIRECT_CALL))) {
            Set<Long> data = instructions.values().stream()
                    .filter(i -> i.isIPRelativeMemoryOperand() && !(jumpsIndirectly && i.getMnemonic() == Mnemonic.LEA))
                    .map(Instruction::getMemoryDisplacement64)
                    .filter(address -> owns(address) && !instructions.containsKey(address))
                    .collect(Collectors.toSet());
            extents.forEach(extent -> fillGaps(extent, data));
        }
    }

    private boolean hasFlow(int kind) {
        return instructions.values().stream().anyMatch(instruction -> instruction.getFlowControl() == kind);
    }

    /** Adds the instructions that can be reached from an address. False if it met bytes that are no instruction. */
    private boolean follow(long from, Map<Long, Instruction> found) {
        boolean valid = true;
        for (Deque<Long> waiting = new ArrayDeque<>(List.of(from)); !waiting.isEmpty(); ) {
            long address = waiting.pop();
            boolean followsCall = false;
            while (owns(address) && !has(address)) {
                Instruction instruction = code.at(address);
                valid &= !instruction.isInvalid();
                // Data can follow a call that never returns, or lie where no jump leads.
                if (instruction.isInvalid() && ((from == start && !followsCall) || code.startsExtension(address))) {
                    undecoded.add(address);
                }
                followsCall = instruction.isCallNear()
                        || instruction.isCallNearIndirect()
                        || instruction.getMnemonic() == Mnemonic.SYSCALL;
                if (instruction.isInvalid() || found.put(address, instruction) != null) {
                    break;
                }
                if (jumpsDirectly(instruction)) {
                    waiting.push(instruction.getNearBranchTarget());
                }
                if (!fallsThrough(instruction)) {
                    break;
                }
                address = instruction.getNextIP();
            }
        }
        return valid;
    }

    private void fillGaps(Extent extent, Set<Long> data) {
        long limit = data.stream().filter(extent::contains).min(Long::compare).orElse(extent.end());
        for (long address = extent.start(); address < limit; ) {
            Instruction instruction = instructions.get(address);
            if (instruction == null) {
                instruction = code.at(address);
                if (instruction.isInvalid() && code.startsExtension(address)) {
                    undecoded.add(address);
                }
                if (instruction.isInvalid() || overlapsKnown(instruction)) {
                    return;
                }
                if (!isPadding(instruction) && !adopt(address)) {
                    return;
                }
            }
            address = instruction.getNextIP();
        }
    }

    private boolean adopt(long address) {
        Map<Long, Instruction> found = new HashMap<>();
        if (!follow(address, found) || found.values().stream().anyMatch(this::overlapsKnown)) {
            return false;
        }
        instructions.putAll(found);
        orphans.add(address);
        return true;
    }

    private boolean overlapsKnown(Instruction instruction) {
        Map.Entry<Long, Instruction> before = instructions.lowerEntry(instruction.getNextIP());
        return before != null && before.getValue().getNextIP() > instruction.getIP();
    }

    static boolean isPadding(Instruction instruction) {
        return instruction.getMnemonic() == Mnemonic.NOP
                || instruction.getMnemonic() == Mnemonic.INT3
                || (instruction.getMnemonic() == Mnemonic.XCHG && instruction.getLength() <= 2);
    }

    static boolean jumpsDirectly(Instruction instruction) {
        int flow = instruction.getFlowControl();
        return (flow == FlowControl.CONDITIONAL_BRANCH
                        || flow == FlowControl.UNCONDITIONAL_BRANCH
                        || flow == FlowControl.XBEGIN_XABORT_XEND)
                && instruction.getOpCount() == 1
                && instruction.getOp0Kind() == OpKind.NEAR_BRANCH64;
    }

    static boolean fallsThrough(Instruction instruction) {
        return switch (instruction.getFlowControl()) {
            case FlowControl.UNCONDITIONAL_BRANCH,
                    FlowControl.INDIRECT_BRANCH,
                    FlowControl.RETURN,
                    FlowControl.EXCEPTION -> false;
            default -> instruction.getMnemonic() != Mnemonic.HLT && instruction.getMnemonic() != Mnemonic.INT3;
        };
    }

    /** The addresses that can run directly after an instruction, including those outside the function. */
    static List<Long> successors(Instruction instruction) {
        if (!jumpsDirectly(instruction)) {
            return fallsThrough(instruction) ? List.of(instruction.getNextIP()) : List.of();
        }
        return fallsThrough(instruction)
                ? List.of(instruction.getNearBranchTarget(), instruction.getNextIP())
                : List.of(instruction.getNearBranchTarget());
    }

    @Override
    public long start() {
        return start;
    }

    List<Extent> extents() {
        return extents;
    }

    boolean owns(long address) {
        for (Extent extent : extents) {
            if (extent.contains(address)) {
                return true;
            }
        }
        return false;
    }

    NavigableMap<Long, Instruction> instructions() {
        return instructions;
    }

    @Override
    public List<Long> orphans() {
        return orphans;
    }

    /** The instructions that the decoder does not know. Whatever follows them has not been found. */
    List<Long> undecoded() {
        return undecoded;
    }

    @Override
    public boolean has(long address) {
        return instructions.containsKey(address);
    }

    @Override
    public List<Long> jumpsInto(long first, long last) {
        if (jumpsByTarget == null) {
            jumpsByTarget = instructions.values().stream()
                    .filter(Body::jumpsDirectly)
                    .collect(Collectors.groupingBy(
                            Instruction::getNearBranchTarget,
                            TreeMap::new,
                            Collectors.mapping(Instruction::getIP, Collectors.toList())));
        }
        return jumpsByTarget.subMap(first, true, last, true).values().stream()
                .flatMap(List::stream)
                .toList();
    }

    @Override
    public Set<Long> callees() {
        return instructions.values().stream()
                .filter(instruction -> instruction.isCallNear() || jumpsDirectly(instruction))
                .map(Instruction::getNearBranchTarget)
                .filter(target -> !owns(target))
                .collect(Collectors.toSet());
    }

    @Override
    public Flow flow() {
        if (flow == null) {
            flow = new Flow(this);
        }
        return flow;
    }

    @Override
    public List<Long> successorsOf(long address) {
        Instruction instruction = requireNonNull(instructions.get(address));
        return instruction.getFlowControl() == FlowControl.INDIRECT_BRANCH
                ? orphans
                : successors(instruction).stream().filter(this::has).toList();
    }
}
