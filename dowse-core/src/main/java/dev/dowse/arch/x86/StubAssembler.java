package dev.dowse.arch.x86;

import static java.util.Objects.requireNonNull;

import com.github.icedland.iced.x86.Code;
import com.github.icedland.iced.x86.ConditionCode;
import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.dec.Decoder;
import com.github.icedland.iced.x86.enc.Encoder;
import com.google.protobuf.ByteString;
import dev.dowse.arch.Detour;
import dev.dowse.arch.Patcher;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;

/** Writes the stubs of one file: each detour's instructions, with a call of the agent before those that are sites. */
final class StubAssembler {
    static final int JUMP_SIZE = 5;
    static final int SHORT_JUMP_SIZE = 2;

    private static final int JUMP = 0xe9;
    private static final int SHORT_JUMP = 0xeb;
    private static final int CALL = 0xe8;
    private static final int PUSH = 0x68;

    /** lea -128(%rsp), %rsp, and lea 136(%rsp), %rsp. Unlike sub and add, they leave the flags alone. */
    private static final byte[] OVER_RED_ZONE = HexFormat.of().parseHex("488d642480");

    private static final byte[] BACK_OVER_RED_ZONE = HexFormat.of().parseHex("488da42488000000");

    /** movl $..., 4(%rsp) */
    private static final byte[] STORE_UPPER_HALF = HexFormat.of().parseHex("c7442404");

    private final Map<Long, Integer> sites;
    private final long bias;
    private final long start;
    private final long agent;
    private final ByteArrayOutputStream code = new ByteArrayOutputStream();
    private final Encoder encoder = new Encoder(Long.SIZE, value -> code.write(value));

    /** Where each moved instruction that no jump replaces has its copy, by its address in the process. */
    private final Map<Long, Long> copies = new HashMap<>();

    /** The targets of the jumps, by the offsets at which those end. */
    private final Map<Integer, Long> jumps = new HashMap<>();

    StubAssembler(Map<Long, Integer> sites, long bias, long start, long agent) {
        this.sites = sites;
        this.bias = bias;
        this.start = start;
        this.agent = agent;
    }

    Patcher.Stubs assemble(List<Detour> detours) {
        List<Patcher.Write> writes = new ArrayList<>();
        detours.stream().sorted(Comparator.comparing(Detour::isEntered)).forEach(detour -> {
            if (detour.hasJump()) {
                lead(detour, here(), writes);
            } else {
                copies.put(detour.address() + bias, here());
            }
            copy(detour);
        });
        ByteBuffer whole = ByteBuffer.wrap(code.toByteArray()).order(ByteOrder.LITTLE_ENDIAN);
        jumps.forEach((end, target) -> whole.putInt(
                end - Integer.BYTES, Math.toIntExact(copies.getOrDefault(target, target) - (start + end))));
        return new Patcher.Stubs(ByteString.copyFrom(whole), writes, copies);
    }

    private long here() {
        return start + code.size();
    }

    private void lead(Detour detour, long stub, List<Patcher.Write> writes) {
        long address = detour.address() + bias;
        Detour.Island island = detour.island().orElse(null);
        if (island == null) {
            writes.add(
                    new Patcher.Write(address, detour.original().substring(0, JUMP_SIZE), jump(address, stub), false));
            return;
        }
        long landing = island.address() + bias;
        byte[] hop = {(byte) SHORT_JUMP, (byte) (landing - address - SHORT_JUMP_SIZE)};
        writes.add(new Patcher.Write(landing, island.original(), jump(landing, stub), true));
        writes.add(new Patcher.Write(
                address, detour.original().substring(0, SHORT_JUMP_SIZE), ByteString.copyFrom(hop), false));
    }

    private static ByteString jump(long from, long to) {
        return ByteString.copyFrom(ByteBuffer.allocate(JUMP_SIZE)
                .order(ByteOrder.LITTLE_ENDIAN)
                .put((byte) JUMP)
                .putInt(Math.toIntExact(to - from - JUMP_SIZE))
                .flip());
    }

    private void copy(Detour detour) {
        long first = detour.address() + bias;
        byte[] bytes = detour.original().toByteArray();
        Decoder decoder = new Decoder(Long.SIZE, bytes, first);
        Instruction last = null;
        while (decoder.getIP() < first + detour.length()) {
            last = decoder.decode();
            int offset = (int) (last.getIP() - first);
            if (offset > 0) {
                copies.put(last.getIP(), here());
            }
            Integer site = sites.get(last.getIP() - bias);
            if (site != null) {
                callAgent(site);
            }
            move(last, bytes, offset);
        }
        if (Body.fallsThrough(requireNonNull(last)) && !last.isCallNear() && !last.isCallNearIndirect()) {
            branch(JUMP, last.getNextIP());
        }
    }

    private void callAgent(int site) {
        code.writeBytes(OVER_RED_ZONE);
        code.write(PUSH);
        word(site);
        branch(CALL, agent);
        code.writeBytes(BACK_OVER_RED_ZONE);
    }

    private void move(Instruction instruction, byte[] bytes, int offset) {
        // A call pushes its original return address, so that unwinders and the callee see what they always did.
        if (instruction.isCallNear() || instruction.isCallNearIndirect()) {
            code.write(PUSH);
            word((int) instruction.getNextIP());
            code.writeBytes(STORE_UPPER_HALF);
            word((int) (instruction.getNextIP() >>> Integer.SIZE));
        }
        if (instruction.isCallNear() || instruction.isJmpShortOrNear()) {
            branch(JUMP, instruction.getNearBranchTarget());
        } else if (instruction.isJccShortOrNear()) {
            code.write(0x0f);
            branch(0x80 + instruction.getConditionCode() - ConditionCode.O, instruction.getNearBranchTarget());
        } else if (instruction.isCallNearIndirect()) {
            Instruction jump = instruction.copy();
            jump.setCode(Code.JMP_RM64);
            encode(jump);
        } else if (instruction.isIPRelativeMemoryOperand()) {
            encode(instruction);
        } else {
            code.write(bytes, offset, instruction.getLength());
        }
    }

    private void encode(Instruction instruction) {
        if (encoder.tryEncode(instruction, here()) instanceof String failure) {
            throw new ArithmeticException(failure);
        }
    }

    private void branch(int opcode, long target) {
        code.write(opcode);
        word(0);
        jumps.put(code.size(), target);
    }

    private void word(int value) {
        for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
            code.write(value >> shift);
        }
    }
}
