package dev.dowse.arch.x86;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.arch.Patcher;
import dev.dowse.arch.ThreadRegisters;
import dev.dowse.linux.sys.Memory;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.Set;

/** The kernel's {@code user_regs_struct}. */
final class UserRegisters implements ThreadRegisters {
    /** syscall; a pop for each of {@link #SAVED}; ret $128, which also steps back over the red zone. */
    static final ByteString STUB = ByteString.fromHex("0f05" + "585f5e5a415a4158415959415b" + "c28000");

    private static final int R11 = 48;
    private static final int R10 = 56;
    private static final int R9 = 64;
    private static final int R8 = 72;
    private static final int RAX = 80;
    private static final int RCX = 88;
    private static final int RDX = 96;
    private static final int RSI = 104;
    private static final int RDI = 112;
    private static final int ORIG_RAX = 120;
    private static final int RIP = 128;
    private static final int RSP = 152;
    private static final int FS_BASE = 168;

    private static final int[] ARGUMENTS = {RDI, RSI, RDX, R10, R8, R9};
    private static final int[] SAVED = {RAX, RDI, RSI, RDX, R10, R8, R9, RCX, R11, RIP};

    private static final int SYSCALL_SIZE = 2;
    private static final int RESTART_SYSCALL = 219;
    private static final int AUDIT_ARCH = 0xc000003e;
    private static final int SECCOMP_DATA = 64;

    private static final long EINTR = -4;
    private static final long ERESTARTSYS = -512;
    private static final long ERESTARTNOHAND = -514;
    private static final long ERESTART_RESTARTBLOCK = -516;

    /**
     * The calls that signal(7) lists as failing after a stop, and which have then done nothing: those on sockets that
     * have a time limit, semop, sigtimedwait, io_getevents, the waits of epoll, and io_uring_enter.
     */
    private static final Set<Integer> FAIL_AT_A_STOP = Set.of(
            0, 1, 19, 20, 40, 42, 43, 44, 45, 46, 47, 65, 128, 208, 220, 232, 275, 281, 288, 299, 307, 327, 328, 426,
            441);

    private final ByteBuffer set;

    UserRegisters(ByteBuffer set) {
        this.set = set;
    }

    private UserRegisters copy() {
        return new UserRegisters(Memory.allocate(set.limit()).put(0, set, 0, set.limit()));
    }

    private UserRegisters put(int register, long value) {
        set.putLong(register, value);
        return this;
    }

    @Override
    public ByteBuffer set() {
        return set;
    }

    @Override
    public Patcher.Position position() {
        return new Patcher.Position(set.getLong(RIP), set.getLong(RSP));
    }

    @Override
    public long threadPointer() {
        return set.getLong(FS_BASE);
    }

    @Override
    public long result() {
        return set.getLong(RAX);
    }

    @Override
    public boolean isInSyscall() {
        return set.getInt(ORIG_RAX) >= 0;
    }

    @Override
    public ThreadRegisters at(long instruction) {
        return copy().put(RIP, instruction);
    }

    @Override
    public Optional<ThreadRegisters> restarting() {
        return result() == EINTR && FAIL_AT_A_STOP.contains(set.getInt(ORIG_RAX))
                ? Optional.of(copy().put(RAX, ERESTARTNOHAND))
                : Optional.empty();
    }

    /** The registers with which the kernel would let the thread go on, if no signal's handler ran. */
    private UserRegisters resumed() {
        boolean startsAgain = result() <= ERESTARTSYS && result() >= ERESTARTNOHAND;
        if (!isInSyscall() || !(startsAgain || result() == ERESTART_RESTARTBLOCK)) {
            return this;
        }
        return copy().put(RAX, startsAgain ? set.getLong(ORIG_RAX) : RESTART_SYSCALL)
                .put(RIP, set.getLong(RIP) - SYSCALL_SIZE);
    }

    @Override
    public Borrowing borrow(long stub, Syscall syscall, long... arguments) {
        int number =
                switch (syscall) {
                    case MMAP -> 9;
                    case MPROTECT -> 10;
                    case MUNMAP -> 11;
                    case MADVISE -> 28;
                };
        ByteBuffer resumed = resumed().set;
        ByteBuffer frame = Memory.allocate(SAVED.length * Long.BYTES);
        for (int register : SAVED) {
            frame.putLong(resumed.getLong(register));
        }
        UserRegisters borrowed = copy().put(RIP, stub)
                .put(RSP, set.getLong(RSP) - Abi.RED_ZONE - frame.capacity())
                .put(RAX, number)
                .put(ORIG_RAX, -1);
        ByteBuffer data =
                Memory.allocate(SECCOMP_DATA).putInt(number).putInt(AUDIT_ARCH).putLong(stub + SYSCALL_SIZE);
        for (int i = 0; i < ARGUMENTS.length; i++) {
            long argument = i < arguments.length ? arguments[i] : 0;
            borrowed.put(ARGUMENTS[i], argument);
            data.putLong(argument);
        }
        return new Borrowing(borrowed, frame.flip(), data.flip());
    }
}
