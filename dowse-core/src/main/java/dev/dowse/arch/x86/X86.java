package dev.dowse.arch.x86;

import dev.dowse.arch.Architecture;
import dev.dowse.arch.FrameRule;
import dev.dowse.arch.MachineCode;
import dev.dowse.arch.Patcher;
import dev.dowse.arch.StackSwitch;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** x86-64, with the System V calling convention. */
public final class X86 implements Architecture {
    private static final byte INT3 = (byte) 0xcc;
    /** Newer kernels put a call in place of a breakpoint on a long nop. */
    private static final byte CALL = (byte) 0xe8;

    /** push %rax, which the kernel emulates; pop %rax; dec %edi, which it steps; jnz to the start; ret. */
    private static final String LOOP = "5058ffcf75fac3";

    @Override
    public MachineCode codeOf(ObjectFile file) {
        return new Disassembly(file);
    }

    @Override
    public Patcher patcher() {
        return new X86Patcher();
    }

    @Override
    public Term register(long number) {
        return Registers.numbered(number);
    }

    @Override
    public Optional<Term> registerNamed(String name) {
        return Registers.named(name);
    }

    @Override
    public List<String> exampleRegisters() {
        return List.of("rdi", "rax", "r8");
    }

    @Override
    public int stackPointer() {
        return Registers.RSP;
    }

    @Override
    public int framePointer() {
        return Registers.RBP;
    }

    @Override
    public int calleeSavedRegisters() {
        return Registers.PRESERVED.stream()
                .filter(number -> number != Registers.RSP)
                .mapToInt(number -> 1 << number)
                .sum();
    }

    @Override
    public int bytesPushedByCall() {
        return Long.BYTES;
    }

    @Override
    public List<Integer> argumentRegisters(boolean isGo) {
        return isGo ? GoConvention.REGISTERS : SystemV.ARGUMENT_REGISTERS;
    }

    @Override
    public List<Integer> resultRegisters() {
        return List.of(Registers.RAX, Registers.RDX);
    }

    @Override
    public List<Storage> parameters(List<Type> types, Type result) {
        return SystemV.parameters(types, result);
    }

    @Override
    public Storage result(Type type) {
        return SystemV.result(type);
    }

    @Override
    public CallLayout goCall(List<Type> parameters, List<Type> results) {
        return GoConvention.of(parameters, results);
    }

    @Override
    public Term threadLocal(Term offset, long blockSize) {
        return Term.Input.THREAD_POINTER.apply(Operator.ADD, offset).plus(-blockSize);
    }

    @Override
    public Operand markerOperand(String operand, Type type, ObjectFile file, Term bias) {
        return MarkerOperands.of(operand, type, file, bias);
    }

    @Override
    public FrameRule byFramePointer() {
        return new FrameRule(
                Registers.numbered(Registers.RBP).plus(2 * Long.BYTES),
                Map.of(
                        FrameRule.RETURN_ADDRESS,
                        FrameRule.saved(-Long.BYTES),
                        Registers.RBP,
                        FrameRule.saved(-2 * Long.BYTES)),
                FrameRule.Kind.FRAME_POINTER);
    }

    @Override
    public FrameRule frameOfSize(long bytes) {
        return new FrameRule(
                Registers.SP.plus(bytes + Long.BYTES),
                Map.of(FrameRule.RETURN_ADDRESS, FrameRule.saved(-Long.BYTES)),
                FrameRule.Kind.INFERRED);
    }

    @Override
    public FrameRule signalFrame() {
        return Epilogue.signalRule();
    }

    @Override
    public Optional<StackSwitch> goStackSwitch(String function) {
        return GoSwitch.of(function);
    }

    @Override
    public byte breakpoint() {
        return INT3;
    }

    @Override
    public boolean startsProbe(byte first) {
        return first == INT3 || first == CALL;
    }

    @Override
    public TrialLoop trialLoop() {
        return new TrialLoop(ByteBuffer.wrap(HexFormat.of().parseHex(LOOP)), 2);
    }

    @Override
    public String syscallTable(boolean isCompat) {
        return isCompat ? "i386.txt" : "x86_64.txt";
    }

    @Override
    public String multiarchTuple() {
        return "x86_64-linux-gnu";
    }

    @Override
    public List<String> hardwareLevels() {
        return List.of("x86-64-v4", "x86-64-v3", "x86-64-v2");
    }
}
