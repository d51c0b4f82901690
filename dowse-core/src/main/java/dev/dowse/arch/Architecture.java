package dev.dowse.arch;

import dev.dowse.arch.x86.X86;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.language.expr.Names;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;

/**
 * All that dowse knows of a processor and of its calling conventions. Registers go by their DWARF numbers. The BPF
 * programs have their counterpart in {@code src/main/bpf/arch}.
 */
public interface Architecture extends Names.RegisterNames {
    /** The processor that dowse runs on, and so that of every program which it can probe. */
    Architecture HOST = new X86();

    /** The instructions of a file, which are decoded as they are asked for. */
    MachineCode codeOf(ObjectFile file);

    Patcher patcher();

    /** The value of a register; missing unless it is a general one, or the instruction pointer. */
    Term register(long number);

    int stackPointer();

    int framePointer();

    /** A bit for each register that a function leaves as it has found it, apart from the stack pointer. */
    int calleeSavedRegisters();

    /**
     * How far a call moves the stack pointer down. A call is paired with its return by the stack pointer on entry,
     * which is this far below the frame's address.
     */
    int bytesPushedByCall();

    /** The registers in which C, or Go, passes its first integer arguments. */
    List<Integer> argumentRegisters(boolean isGo);

    /** The registers in which C returns integers. */
    List<Integer> resultRegisters();

    /** Where the parameters of a function of C or C++ are as it is entered. */
    List<Storage> parameters(List<Type> types, Type result);

    /** Where a function of C or C++ leaves a result of this type. */
    Storage result(Type type);

    /** Where a function's parameters are as it is entered, and its results as it returns. */
    record CallLayout(List<Storage> parameters, List<Storage> results) {}

    CallLayout goCall(List<Type> parameters, List<Type> results);

    /** The address of a program's own thread-local variable, by its offset in a block of this size. */
    Term threadLocal(Term offset, long blockSize);

    /** Where an argument of a USDT marker is, from its operand in the assembler's syntax. */
    Operand markerOperand(String operand, Type type, ObjectFile file, Term bias);

    /** The rule for a function that has saved its caller's frame pointer, and has set its own. */
    FrameRule byFramePointer();

    /** The rule for a function that has only moved the stack pointer down by so many bytes. */
    FrameRule frameOfSize(long bytes);

    /** The rule for the frame that the kernel makes for a signal's handler. */
    FrameRule signalFrame();

    /** Present if a function of Go's runtime moves between a goroutine's stack and its thread's own. */
    Optional<StackSwitch> goStackSwitch(String function);

    /** The byte that the kernel writes at a probed address. */
    byte breakpoint();

    /** Whether the first byte at a probed address shows that a probe is in place, in any of the kernel's forms. */
    boolean startsProbe(byte first);

    /**
     * A function that loops as often as its argument says. The kernel emulates its first instruction, and has to
     * single-step the one at {@code steppedAt}.
     */
    record TrialLoop(ByteBuffer code, int steppedAt) {}

    TrialLoop trialLoop();

    /** The file of {@code decode.syscall} that has the numbers of the native syscalls, or of the 32-bit ones. */
    String syscallTable(boolean isCompat);

    /** Debian's name for the folders of this processor's libraries. */
    String multiarchTuple();

    /** The folders under {@code glibc-hwcaps} in which glibc's loader looks for optimised builds, the best first. */
    List<String> hardwareLevels();
}
