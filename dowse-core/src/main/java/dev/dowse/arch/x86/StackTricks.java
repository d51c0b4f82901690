package dev.dowse.arch.x86;

import com.github.icedland.iced.x86.Instruction;
import com.github.icedland.iced.x86.Mnemonic;
import com.github.icedland.iced.x86.OpKind;
import com.github.icedland.iced.x86.Register;
import dev.dowse.binary.elf.Extent;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Searches all of a file's code for what compilers do not make of plain C: a change of stacks, or a walk along frame
 * pointers. It reads the code as bytes, so it misses no instruction, and decodes only those that match.
 */
final class StackTricks {
    private static final int REX_W = 0x48;
    private static final int REX_R = 4;
    private static final int REX_B = 1;
    private static final int EXCHANGE = 0x87;
    private static final int STORE = 0x89;
    private static final int LOAD = 0x8b;
    private static final int LEA = 0x8d;
    private static final int RSP = 4;
    private static final int RBP = 5;
    private static final int REGISTER_MODE = 3;
    private static final int NEAR = 256;
    private static final int JUST_BEFORE = 16;

    /** Tests the first three bytes of an instruction on 64 bits. */
    private interface Encoding {
        boolean matches(int rex, int opcode, int operands);
    }

    private StackTricks() {}

    static boolean switchesStacks(Disassembly code) {
        return hasAny(
                code,
                (rex, opcode, operands) -> (opcode != STORE
                                && isRegisterField(rex, operands, RSP)
                                && !isOtherField(rex, operands, operands >> 6, RSP))
                        || ((opcode == STORE || opcode == EXCHANGE) && isOtherField(rex, operands, REGISTER_MODE, RSP)),
                instruction -> code.file()
                        .extentAt(instruction.getIP())
                        .map(function -> !staysOnOwnStack(instructionsOf(code, function), instruction))
                        .orElseGet(() -> hasSavingNear(code, instruction.getIP())));
    }

    static boolean walksFramePointers(Disassembly code) {
        return hasAny(
                code,
                (rex, opcode, operands) -> opcode == STORE
                        ? isRegisterField(rex, operands, RBP)
                        : opcode == LOAD && isOtherField(rex, operands, 1, RBP),
                instruction -> readsFrameLink(instruction)
                        && code.frameRule(instruction.getIP())
                                .filter(rule -> rule.first() == Registers.RBP && rule.second() == 2 * Long.BYTES)
                                .isPresent());
    }

    private static boolean isRegisterField(int rex, int operands, int register) {
        return (rex & REX_R) == 0 && (operands >> 3 & 7) == register;
    }

    private static boolean isOtherField(int rex, int operands, int mode, int register) {
        return (rex & REX_B) == 0 && operands >> 6 == mode && (operands & 7) == register;
    }

    private static boolean hasAny(Disassembly code, Encoding encoding, Predicate<Instruction> isTrick) {
        for (Extent segment : code.file().elf().codeSegments()) {
            ByteBuffer bytes = code.file().elf().loaded(segment.start(), segment.end() - segment.start());
            for (int at = next(bytes, 0, encoding); at >= 0; at = next(bytes, at + 1, encoding)) {
                Instruction instruction = code.at(segment.start() + at);
                if (!instruction.isInvalid() && mayRun(code, instruction.getIP()) && isTrick.test(instruction)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static int next(ByteBuffer bytes, int from, Encoding encoding) {
        for (int at = from, end = bytes.limit() - Integer.BYTES; at <= end; at++) {
            int word = bytes.getInt(at);
            int opcode = word >> 8 & 0xff;
            if ((word & 0x1f8) == (0x100 | REX_W)
                    && opcode >= EXCHANGE
                    && opcode <= LEA
                    && encoding.matches(word & 0xff, opcode, word >> 16 & 0xff)) {
                return at;
            }
        }
        return -1;
    }

    /** Bytes that are in no known function may be hand-written code without an unwind table. */
    private static boolean mayRun(Disassembly code, long address) {
        return code.file()
                .extentAt(address)
                .map(function -> code.startsInstruction(function.start(), address))
                .orElse(true);
    }

    private static List<Instruction> instructionsOf(Disassembly code, Extent function) {
        return Stream.iterate(
                        code.at(function.start()),
                        each -> !each.isInvalid() && function.contains(each.getIP()),
                        each -> code.at(each.getNextIP()))
                .toList();
    }

    /** Outside functions there are tables too. Code that changes stacks has to save the pointer that it leaves. */
    private static boolean hasSavingNear(Disassembly code, long address) {
        return LongStream.range(address - NEAR, address + NEAR)
                .mapToObj(code::at)
                .anyMatch(each -> each.getMnemonic() == Mnemonic.MOV
                        ? each.getOp1Kind() == OpKind.REGISTER && each.getOp1Register() == Register.RSP
                        : each.getMnemonic() == Mnemonic.LEA
                                && each.getMemoryBase() == Register.RSP
                                && Register.isGPR64(each.getOp0Register()));
    }

    /**
     * A function that aligns its stack or has an array of variable length sets the stack pointer to what it has made
     * from it. A coroutine's switch takes the pointer from elsewhere, or also saves one there.
     */
    private static boolean staysOnOwnStack(List<Instruction> function, Instruction setting) {
        Set<Integer> fromStack = new HashSet<>(Set.of(Register.RSP));
        for (int known = 0; known < fromStack.size(); ) {
            known = fromStack.size();
            for (Instruction each : function) {
                if (isCopy(each) && fromStack.contains(sourceOf(each))) {
                    fromStack.add(each.getOp0Register());
                }
            }
        }
        int source = setting.getOp0Register() == Register.RSP ? sourceOf(setting) : setting.getOp0Register();
        boolean isFetched = function.stream()
                .filter(each -> each.getIP() < setting.getIP() && setting.getIP() - each.getIP() <= JUST_BEFORE)
                .anyMatch(
                        each -> isCopy(each) && each.getOp0Register() == source && !fromStack.contains(sourceOf(each)));
        return fromStack.contains(source)
                && !isFetched
                && (source == Register.RSP || function.stream().noneMatch(StackTricks::savesStackElsewhere));
    }

    private static boolean isCopy(Instruction instruction) {
        return (instruction.getMnemonic() == Mnemonic.MOV || instruction.getMnemonic() == Mnemonic.LEA)
                && instruction.getOp0Kind() == OpKind.REGISTER;
    }

    /** The register that an instruction copies, or by which it finds what it copies. */
    private static int sourceOf(Instruction copy) {
        return copy.getOp1Kind() == OpKind.REGISTER ? copy.getOp1Register() : copy.getMemoryBase();
    }

    private static boolean savesStackElsewhere(Instruction instruction) {
        return instruction.getMnemonic() == Mnemonic.MOV
                && instruction.getOp0Kind() == OpKind.MEMORY
                && instruction.getOp1Kind() == OpKind.REGISTER
                && instruction.getOp1Register() == Register.RSP
                && instruction.getMemoryBase() != Register.RSP
                && instruction.getMemoryBase() != Register.RBP;
    }

    /** Whether an instruction takes the frame pointer, or the caller's, as a value. */
    private static boolean readsFrameLink(Instruction instruction) {
        return instruction.getOp1Kind() == OpKind.MEMORY
                ? instruction.getMemoryDisplacement64() == 0
                : instruction.getOp0Register() != Register.RSP;
    }
}
