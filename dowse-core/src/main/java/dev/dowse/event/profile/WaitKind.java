package dev.dowse.event.profile;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * What a wait is for, where its syscall does not say: a futex serves locks, queues and timers alike. The library
 * functions that the program has called tell them apart. Most kinds are built on others, so the first that matches
 * counts.
 */
public enum WaitKind {
    GIL("GIL", "\\[GIL]|take_gil"),
    SAFEPOINT("safepoint", "\\[safepoint]|SafepointSynchronize::block"),
    GC("GC", "\\[GC]"),
    MONITOR("monitor", "\\[monitor]|ObjectMonitor::(enter.*|EnterI|ReenterI|reenter_internal)"),
    JAVA_LOCK("lock", "java\\.util\\.concurrent\\.locks\\.(Reentrant|Stamped).*\\.\\w*[lL]ock\\w*"),
    JOIN(
            "join",
            "_*pthread_(clock|timed)?join.*|(java\\.lang\\.)?Thread\\.join|(Thread\\.)?_wait_for_tstate_lock|_shutdown"),
    SLEEP("sleep", "java\\.lang\\.Thread\\.sleep.*|time\\.Sleep"),
    FUTURE("future", "java\\.util\\.concurrent\\.\\w*(Future|Task)\\w*\\.(get|join)|Future\\.result"),
    QUEUE("queue", "java\\.util\\.concurrent\\.\\w*(Queue|Deque)\\.(take|poll|put|offer).*|Queue\\.(get|put|join)"),
    CHANNEL("channel", "runtime\\.(chanrecv|chansend|selectgo)"),
    OBJECT_WAIT("Object.wait", "\\[Object\\.wait]|ObjectMonitor::wait"),
    LATCH("latch", "java\\.util\\.concurrent\\.CountDownLatch\\.await"),
    BARRIER("barrier", "_*pthread_barrier_wait|java\\.util\\.concurrent\\.CyclicBarrier\\.await|Barrier\\.wait"),
    PERMIT("semaphore", "(java\\.util\\.concurrent\\.)?Semaphore\\.acquire.*"),
    RUNTIME_CONDITION(
            "condition", "java\\..*\\$ConditionObject\\.await.*|Condition\\.wait|sync\\.\\(\\*Cond\\)\\.Wait"),
    PARK("park", "jdk\\.internal\\.misc\\.Unsafe\\.park|java\\.util\\.concurrent\\.locks\\.LockSupport\\.park.*"),
    RWLOCK(
            "rwlock",
            "_*(GI_)?_*pthread_rwlock_.*|std::sys::.*RwLock::\\w+_contended|sync\\.\\(\\*RWMutex\\)\\.R?Lock"
                    + "|sync\\.runtime_SemacquireRWMutexR?"),
    MUTEX(
            "mutex",
            "_*(GI_)?_*(pthread_mutex_\\w*lock|lll_lock_wait).*|std::sys::.*Mutex::lock_contended"
                    + "|(internal/)?sync\\.\\(\\*Mutex\\)\\.(Lock|lockSlow)"),
    CONDITION("condition", "_*pthread_cond_\\w*wait.*|std::sys::.*Condvar::wait.*"),
    SEMAPHORE("semaphore", "_*(new_)?sem_\\w*wait.*"),
    /** A wait within the JVM that has no marker, as for a collection that an allocation has asked for. */
    JVM("the JVM", "JVM_\\w+"),
    /** Python's locks are semaphores to the C library. */
    PYTHON_LOCK("lock", "PyThread_acquire_lock.*");

    private static final Set<String> SLEEPS = Set.of("nanosleep", "clock_nanosleep");

    /** The syscalls in which any kind can wait. A timed wait that a stop has interrupted goes on in the last. */
    private static final Set<String> SILENT = Set.of("futex", "futex_wait", "futex_waitv", "restart_syscall");

    private final String label;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Predicate<String> functions;

    WaitKind(String label, String functions) {
        this.label = label;
        this.functions = Pattern.compile(functions).asMatchPredicate();
    }

    /** The kind of a row's wait; empty if its syscall says more, as for a file, or if nothing is known. */
    public static Optional<WaitKind> of(ThreadProfile.Row row) {
        return of(row.cause(), row.stack());
    }

    public static Optional<WaitKind> of(Wait cause, Stack stack) {
        Optional<String> syscall = cause.syscall();
        if (syscall.filter(SLEEPS::contains).isPresent()) {
            return Optional.of(SLEEP);
        }
        // A parked goroutine is in no syscall, and neither is a page fault, which has the kernel's frames.
        boolean isSilent = syscall.map(SILENT::contains)
                .orElseGet(() -> stack.kernelFrames().isEmpty());
        if (!cause.state().isBlocked() || !isSilent) {
            return Optional.empty();
        }
        List<Frame> frames = stack.frames();
        List<String> names =
                Provenance.librariesIn(frames).stream().map(Frame::label).toList();
        Optional<Frame> caller = frames.stream()
                .filter(frame -> Provenance.of(frame) != Provenance.SYSTEM)
                .findFirst();
        return Arrays.stream(values())
                .filter(kind -> names.stream().anyMatch(kind.functions))
                .findFirst()
                .map(kind -> caller.map(kind::calledBy).orElse(kind));
    }

    /** What this is when no native code lies between the C library and a runtime's frame, but the runtime's hidden own. */
    private WaitKind calledBy(Frame caller) {
        return switch (caller.runtime().orElse("")) {
            case "java" -> hasAddress() ? JVM : this;
            case "python" -> inPython(caller);
            default -> this;
        };
    }

    /**
     * What this is when the interpreter itself waits in it, whose functions may have no names. Its only conditions are the
     * GIL's. Before Python 3.11 a method has no class in its name, so there its file tells.
     */
    private WaitKind inPython(Frame caller) {
        return switch (this) {
            case CONDITION -> GIL;
            case SEMAPHORE, PYTHON_LOCK ->
                caller.label().equals("wait") && isIn(caller, "/threading.py") ? RUNTIME_CONDITION : PYTHON_LOCK;
            default -> this;
        };
    }

    /** Whether a wait is in one of the syscalls that can serve any kind. */
    public static boolean isOnFutex(Wait cause) {
        return cause.syscall().filter(SILENT::contains).isPresent();
    }

    static boolean isIn(Frame frame, String fileEnding) {
        return frame.file().filter(file -> file.endsWith(fileEnding)).isPresent();
    }

    public String label() {
        return label;
    }

    /** Whether another thread holds what is waited for. */
    public boolean isLock() {
        return switch (this) {
            case GIL, MONITOR, JAVA_LOCK, RWLOCK, MUTEX, PYTHON_LOCK -> true;
            default -> false;
        };
    }

    /** Whether the futex's address is that of what is waited for. A runtime parks each thread on a futex of its own. */
    public boolean hasAddress() {
        return switch (this) {
            case RWLOCK, MUTEX, CONDITION, SEMAPHORE -> true;
            default -> false;
        };
    }
}
