package dev.dowse.event.profile;

import dev.dowse.event.Stack;
import dev.dowse.event.Wait;
import java.util.HexFormat;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The lock that a wait is for. It is equal for all that wait for one lock, unless it {@linkplain #isAnonymous is
 * anonymous}.
 *
 * @param pid 0 for the lock of a file, which processes share
 * @param address 0 for the lock of a file and for the GIL, and where it is not known
 * @param symbol a variable, a class or a path
 */
public record AwaitedLock(Type type, int pid, long address, Optional<String> symbol) {
    /** Where glibc's rwlock has the futex on which readers and writers wait for each other. Writers queue on the next. */
    private static final int RWLOCK_PHASE = 8;

    /** The kinds of locks, as they differ in what tells their holders. */
    public enum Type {
        MUTEX("mutex"),
        RWLOCK("rwlock"),
        MONITOR("monitor"),
        JAVA_LOCK("lock"),
        PYTHON_LOCK("lock"),
        GIL("GIL"),
        WHOLE_FILE("file lock"),
        FILE_RANGE("file lock");

        private final String label;

        Type(String label) {
            this.label = label;
        }

        public String label() {
            return label;
        }

        /** Whether the waiters wake up now and then to look at the lock, though it has not been released. */
        public boolean isPolled() {
            return this == GIL || this == MONITOR;
        }

        public boolean isOfFile() {
            return this == WHOLE_FILE || this == FILE_RANGE;
        }
    }

    /**
     * What a wait's stack and syscall say of its lock.
     *
     * @param futexOffset where the futex is in the lock. For glibc's rwlock, where the first of its two is.
     * @param mayBeForReaders whether several readers may hold the lock, by the stack alone
     */
    public record Shape(Type type, int futexOffset, boolean mayBeForReaders) {
        /** Empty if the wait is for no lock. Go's scheduler has locks of its own, which are not its callers'. */
        static Optional<Shape> of(Wait cause, Stack stack, Optional<WaitKind> kind) {
            Optional<Type> type =
                    switch (cause.state().isBlocked() ? cause.syscall().orElse("") : "") {
                        case "flock" -> Optional.of(Type.WHOLE_FILE);
                        case "fcntl", "fcntl64" -> Optional.of(Type.FILE_RANGE);
                        default ->
                            kind.filter(known -> known.isLock()
                                            && !calls(stack, "runtime.futex")
                                            && !IdleThreads.waitsForWork(cause, stack))
                                    .map(known -> Type.valueOf(known.name()));
                    };
            return type.map(known -> new Shape(known, futexOffsetIn(known, stack), isOfWriter(stack)));
        }

        /** Readers and writers sleep on different words of a lock, and musl's mutex starts with its type. */
        private static int futexOffsetIn(Type type, Stack stack) {
            if (calls(stack, "RwLock::write_contended") || (calls(stack, "pthread_mutex_") && isMusls(stack))) {
                return Integer.BYTES;
            }
            return type == Type.RWLOCK && isGlibcsRwlock(stack) ? RWLOCK_PHASE : 0;
        }

        private static boolean isMusls(Stack stack) {
            return calls(stack, "__timedwait_cp")
                    || stack.frames().stream()
                            .anyMatch(frame -> frame.module().orElse("").contains("musl-"));
        }

        private static boolean isOfWriter(Stack stack) {
            return Stream.of("wrlock", "write_contended", "WriteLock.lock", "StampedLock.writeLock")
                    .anyMatch(name -> calls(stack, name));
        }

        /** Whether a wait is one of glibc's writers' for another writer. */
        private boolean isInWritersQueue(long futex) {
            return futexOffset == RWLOCK_PHASE && futex % Long.BYTES != 0;
        }

        /** Whether several readers may have held the lock during a wait. */
        public boolean mayBeForReaders(Wait cause) {
            return mayBeForReaders && !isInWritersQueue(addressIn(cause));
        }

        public AwaitedLock at(int pid, Wait cause) {
            Optional<Wait.Variable> variable =
                    cause.variable().filter(known -> !known.name().equals(Wait.Variable.STACK));
            // From 3.13 on, a Python thread sleeps on a semaphore in its own frame. A Java thread's futex is its own
            // too.
            boolean isOwn = type == Type.PYTHON_LOCK
                    ? cause.variable().isPresent() && variable.isEmpty()
                    : (type == Type.MONITOR || type == Type.JAVA_LOCK) && variable.isEmpty();
            long futex = addressIn(cause);
            if (type.isOfFile()) {
                return new AwaitedLock(type, 0, 0, cause.awaited());
            } else if (type == Type.GIL || isOwn || futex == 0) {
                return new AwaitedLock(type, pid, 0, Optional.empty());
            }
            long inside = futexOffset + (isInWritersQueue(futex) ? Integer.BYTES : 0L);
            return new AwaitedLock(
                    type,
                    pid,
                    futex - inside,
                    variable.map(known ->
                            new Wait.Variable(known.name(), Math.max(0, known.offset() - inside)).label()));
        }
    }

    /** The address that a wait is for; 0 if it has none. */
    public static long addressIn(Wait cause) {
        String text = cause.awaited().orElse("");
        try {
            return text.startsWith("0x") ? HexFormat.fromHexDigitsToLong(text, "0x".length(), text.length()) : 0;
        } catch (IllegalArgumentException e) {
            // A file's name can start in that way too.
            return 0;
        }
    }

    /** Whether a stack waits for an rwlock of glibc, and not for one of musl, whose functions have the same names. */
    public static boolean isGlibcsRwlock(Stack stack) {
        return calls(stack, "pthread_rwlock_")
                && stack.frames().stream()
                        .anyMatch(frame -> frame.label().contains("futex_abstimed_wait")
                                || frame.module().equals(Optional.of("libc.so.6")));
    }

    /** Whether a library function with this in its name is between a stack's top and the program. */
    public static boolean calls(Stack stack, String part) {
        return Provenance.librariesIn(stack.frames()).stream()
                .anyMatch(frame -> frame.label().contains(part));
    }

    /** Whether nothing tells this lock from the others of its type and process. */
    public boolean isAnonymous() {
        return address == 0 && symbol.isEmpty() && type != Type.GIL;
    }

    public boolean isJavaObject() {
        return type == Type.MONITOR || type == Type.JAVA_LOCK;
    }

    /** The lock's symbol, or else its address, or else its type. A Java object has both its class and its address. */
    public String name() {
        String place = "0x" + Long.toHexString(address);
        return symbol.map(known -> isJavaObject() ? known + "@" + place : known)
                .orElse(address == 0 ? type.label : place);
    }
}
