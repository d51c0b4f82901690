package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.FlowControl;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.MemorySize;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.dowse.arch.Prologue;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Runs a function's first instructions symbolically, and keeps track of where each byte has come from. */
final class PrologueCopies implements Prologue {
    private static final int MOST_INSTRUCTIONS = 256;
    static final Set<Integer> COPIES = Set.of(Mnemonic.MOV, Mnemonic.MOVZX, Mnemonic.MOVSX, Mnemonic.MOVSXD);
    private static final Source UNKNOWN = new Source(Storage.missing("not yet in its place on entry"), 0);

    /** Where one byte was on entry. */
    private record Source(Storage storage, long offset) {}

    private final Source[][] registers = new Source[Registers.COUNT][Long.BYTES];
    private final Map<Long, Source> frame = new HashMap<>();
    private final Map<Integer, Long> frameAddresses = new HashMap<>(Map.of(Registers.RSP, 0L));
    private final boolean isWhole;
    private final Storage stack = Storage.at(Registers.SP);

    /** Follows the instructions up to {@code end}, or to the first jump. */
    PrologueCopies(Disassembly code, long entry, long end) {
        for (int number = 0; number < Registers.COUNT; number++) {
            Storage register = Storage.of(Registers.numbered(number));
            Arrays.setAll(registers[number], offset -> new Source(register, offset));
        }
        Instruction instruction = code.at(entry);
        for (int i = 0; i < MOST_INSTRUCTIONS && instruction.getIP() < end; i++) {
            if (instruction.getFlowControl() != FlowControl.NEXT) {
                break;
            }
            run(instruction);
            instruction = code.at(instruction.getNextIP());
        }
        this.isWhole = instruction.getIP() == end;
    }

    @Override
    public boolean isWhole() {
        return isWhole;
    }

    @Override
    public Term sourceOfRegister(int number) {
        return joined(i -> registers[number][(int) i], Long.BYTES);
    }

    @Override
    public Optional<Long> offsetIn(int register) {
        return Optional.ofNullable(frameAddresses.get(register));
    }

    @Override
    public Storage sourceOf(long start) {
        if (start >= Long.BYTES && !frame.containsKey(start)) {
            return Storage.at(Registers.SP.plus(start));
        }
        return (offset, size) -> joined(i -> byteAt(start + offset + i), size);
    }

    /** The entry value of some bytes, if they all come from one place, in order; otherwise a missing term. */
    private static Term joined(LongFunction<Source> bytes, int size) {
        Source first = bytes.apply(0);
        for (int i = 1; i < size; i++) {
            if (!bytes.apply(i).equals(new Source(first.storage(), first.offset() + i))) {
                return first.storage().read(0, 1) instanceof Term.Missing missing
                        ? missing
                        : UNKNOWN.storage().read(0, 1);
            }
        }
        return first.storage().read(first.offset(), size);
    }

    private Source byteAt(long offset) {
        return frame.getOrDefault(offset, offset >= Long.BYTES ? new Source(stack, offset) : UNKNOWN);
    }

    private Optional<Long> slotOf(Instruction instruction) {
        return instruction.getMemoryIndex() != Register.NONE || instruction.hasSegmentPrefix()
                ? Optional.empty()
                : offsetIn(Operands.number(instruction.getMemoryBase()))
                        .map(base -> base + instruction.getMemoryDisplacement64());
    }

    private void run(Instruction instruction) {
        boolean toRegister = instruction.getOpCount() == 2 && instruction.getOp0Kind() == OpKind.REGISTER;
        int target = toRegister ? Operands.number(instruction.getOp0Register()) : -1;
        Source[] value = valueOf(instruction);
        Optional<Long> address = target < 0 ? Optional.empty() : addressMadeBy(instruction, target);
        Optional<Long> stackPointer = offsetIn(Registers.RSP).map(sp -> sp + instruction.getStackPointerIncrement());
        Operands.Writes writes = Operands.writes(instruction);
        if (writes.memory() && instruction.getOp0Kind() == OpKind.MEMORY) {
            int size = MemorySize.getSize(instruction.getMemorySize());
            slotOf(instruction).ifPresent(slot -> store(slot, size, value));
        } else if (instruction.getMnemonic() == Mnemonic.PUSH) {
            // Clang pushes a register that it does not need, to make room.
            stackPointer.ifPresent(
                    slot -> LongStream.range(slot, slot + Long.BYTES).forEach(frame::remove));
        }
        for (int written : writes.registers()) {
            frameAddresses.remove(written);
            Arrays.setAll(registers[written], i -> written == target && i < value.length ? value[i] : UNKNOWN);
        }
        address.ifPresent(offset -> frameAddresses.put(target, offset));
        if (instruction.getMnemonic() == Mnemonic.PUSH) {
            stackPointer.ifPresent(offset -> frameAddresses.put(Registers.RSP, offset));
        }
    }

    private void store(long slot, int size, Source[] value) {
        for (int i = 0; i < size; i++) {
            frame.put(slot + i, i < value.length ? value[i] : UNKNOWN);
        }
    }

    /** The low bytes of what an instruction writes, as far as they are copies. */
    private Source[] valueOf(Instruction instruction) {
        if (instruction.getOpCount() != 2) {
            return new Source[0];
        }
        int from = instruction.getOp1Register();
        if (instruction.getOp1Kind() == OpKind.REGISTER && Register.isVectorRegister(from)) {
            return Stream.generate(() -> new Source(Storage.of(Term.Missing.IN_FLOAT_REGISTER), 0))
                    .limit(16)
                    .toArray(Source[]::new);
        }
        // Clang passes a bool on in this way.
        boolean masksTruth = instruction.getMnemonic() == Mnemonic.AND
                && Register.isGPR8(instruction.getOp0Register())
                && instruction.getOp1Kind() == OpKind.IMMEDIATE8
                && instruction.getImmediate8() == 1;
        if (masksTruth) {
            Source low = registers[Operands.number(instruction.getOp0Register())][0];
            return new Source[] {
                new Source(Storage.of(low.storage().read(low.offset(), 1).apply(Operator.AND, 1)), 0)
            };
        }
        boolean isHighByte = (from >= Register.AH && from <= Register.BH)
                || (instruction.getOp0Register() >= Register.AH && instruction.getOp0Register() <= Register.BH);
        if (!COPIES.contains(instruction.getMnemonic()) || isHighByte) {
            return new Source[0];
        }
        if (instruction.getOp1Kind() == OpKind.MEMORY) {
            return slotOf(instruction).stream()
                    .flatMap(slot -> LongStream.range(slot, slot + MemorySize.getSize(instruction.getMemorySize()))
                            .mapToObj(this::byteAt))
                    .toArray(Source[]::new);
        }
        return instruction.getOp1Kind() == OpKind.REGISTER && Operands.number(from) >= 0
                ? Arrays.copyOf(registers[Operands.number(from)], Register.getSize(from))
                : new Source[0];
    }

    private Optional<Long> addressMadeBy(Instruction instruction, int target) {
        int kind = instruction.getOp1Kind();
        boolean byConstant = kind == OpKind.IMMEDIATE8TO64 || kind == OpKind.IMMEDIATE32TO64;
        if (!Register.isGPR64(instruction.getOp0Register())) {
            return Optional.empty();
        }
        return switch (instruction.getMnemonic()) {
            case Mnemonic.LEA -> slotOf(instruction);
            case Mnemonic.MOV ->
                kind == OpKind.REGISTER ? offsetIn(Operands.number(instruction.getOp1Register())) : Optional.empty();
            case Mnemonic.ADD -> offsetIn(target).filter(at -> byConstant).map(at -> at + instruction.getImmediate(1));
            case Mnemonic.SUB -> offsetIn(target).filter(at -> byConstant).map(at -> at - instruction.getImmediate(1));
            default -> Optional.empty();
        };
    }
}
