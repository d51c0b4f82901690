package dev.dowse.event.profile;

import dev.dowse.event.Activity;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Tells the waits and the threads that a view of a profile can set aside. No syscall that can wait for a lock is a sign
 * of that: a futex serves queues and locks alike, and PostgreSQL waits for a row in epoll_wait. So only known waits
 * count.
 */
public final class IdleThreads {
    /** Housekeeping may run for this part of a thread's time, or for {@link #BRIEF_NANOS} if that is more. */
    private static final int RUNNING_PART = 50;

    /** Housekeeping may wait for other things than work for this part of a thread's time, up to {@link #BRIEF_NANOS}. */
    private static final int WAITING_PART = 100;

    private static final long BRIEF_NANOS = 10_000_000;

    private static final Set<String> FOR_CLIENTS_OR_SIGNALS =
            Set.of("accept", "accept4", "rt_sigtimedwait", "rt_sigsuspend", "pause");

    /**
     * The functions through which a function waits by itself, as against through code that it has called, or for a
     * lock.
     */
    private static final Predicate<String> WAITING = anyOf(
            "(os::)?(Platform)?Monitor::wait.*|PosixSemaphore::.*wait|Semaphore::wait|MonitorLocker::wait",
            "os::naked_short_sleep",
            "uv_cond_wait|uv__?sem_wait|uv__io_poll|uv_run",
            "runtime\\.(futex|futexsleep|notesleep|notetsleep(_internal)?|mPark|usleep)(\\.abi0)?",
            "WaitEventSetWait(Block)?|WaitLatch",
            "java\\.lang\\.Object\\.wait0?|jdk\\.internal\\.misc\\.Unsafe\\.park",
            "java\\.util\\.concurrent\\.(locks\\..*|ForkJoinPool\\.(un)?managedBlock)",
            "(java\\.util\\.concurrent|org\\.apache\\.tomcat|org\\.eclipse\\.jetty)\\..*(Queue|Deque)[.$].*",
            "java\\.lang\\.ref\\.(Native)?ReferenceQueue\\..*");

    /** Where the service threads of runtimes and libraries, and the workers of pools, wait to be given work. */
    private static final Predicate<String> FOR_WORK = anyOf(
            // HotSpot's own threads, and the launcher's, which wait for the program to end
            "WorkerThread::run|WorkerTaskDispatcher::worker_run_task|GangWorker::loop|CompileQueue::get",
            "VMThread::wait_for_operation|WatcherThread::sleep|NMethodSweeper::sweeper_loop",
            "ServiceThread::service_thread_entry|MonitorDeflationThread::monitor_deflation_thread_entry",
            "NotificationThread::notification_thread_entry|os::signal_wait|check_pending_signals",
            "JVM_WaitForReferencePendingList|StringDedup::Processor::wait_for_requests|wait_init_completed",
            "(G1|Shenandoah)\\w+Thread::(run_service|wait_for_\\w+|sleep_before_next_cycle)",
            "[XZ](Director|Driver|Stat|Uncommitter|Unmapper)::(run_service|run_thread|wait|dequeue)",
            "[XZ]Metronome::wait_for_tick|ZDriverPort::receive|Threads::destroy_vm|CallJavaMainInNewThread",
            // Java's library, Tomcat and Jetty
            "java\\.lang\\.ref\\.(Reference\\.waitForReferencePendingList|Finalizer\\$FinalizerThread\\.run)",
            "jdk\\.internal\\.ref\\.CleanerImpl\\.run|java\\.util\\.TimerThread\\.mainLoop",
            "java\\.lang\\.VirtualThread\\.takeVirtualThreadListToUnblock",
            "java\\.util\\.concurrent\\.(ForkJoinPool\\.awaitWork|DelayScheduler\\.loop)",
            "(java\\.util\\.concurrent|org\\.apache\\.tomcat\\.util\\.threads)\\.ThreadPoolExecutor\\.getTask",
            "org\\.eclipse\\.jetty\\.util\\.thread\\.QueuedThreadPool\\$Runner\\.idleJobPoll",
            "org\\.eclipse\\.jetty\\.util\\.thread\\.ReservedThreadExecutor\\$ReservedThread\\.reservedWait",
            // Go's threads that have no goroutine
            "runtime\\.(stopm|sysmon|templateThread)",
            // Node
            "node::TaskQueue<.*>::(Locked::)?BlockingPop|node::.*PlatformWorkerThread",
            "node::inspector::.*StartIoThreadMain|node::WorkerThreadsTaskRunner::DelayedTaskScheduler::.*",
            // PostgreSQL's background processes
            "(Checkpointer|BackgroundWriter|WalWriter|AutoVacLauncher|ApplyLauncher)Main",
            // Redis and jemalloc
            "bioProcessBackgroundJobs|background_thread_(sleep|entry)");

    private static final Predicate<String> WITH_OWN_THREADS = anyOf("lib(uv|jemalloc)\\.so.*");

    private IdleThreads() {}

    private static Predicate<String> anyOf(String... patterns) {
        return Pattern.compile(String.join("|", patterns)).asMatchPredicate();
    }

    /** Whether a thread is known to have waited for work, and did nothing else but a little housekeeping. */
    public static boolean isIdle(ThreadProfile thread) {
        long forWork = 0;
        long forOthers = 0;
        for (ThreadProfile.Row row : thread.rows()) {
            if (waitsForWork(row)) {
                forWork += row.nanos();
            } else if (isInTask(row)) {
                return false;
            } else if (row.activity().isBlocked()) {
                forOthers += row.nanos();
            }
        }
        long running = thread.nanos(Activity.RUNNING);
        return forWork > running
                && running <= Math.max(thread.nanos() / RUNNING_PART, BRIEF_NANOS)
                && forOthers <= Math.min(thread.nanos() / WAITING_PART, BRIEF_NANOS);
    }

    private static boolean isInTask(ThreadProfile.Row row) {
        return row.inside().isPresent()
                || row.stack().frames().stream()
                        .anyMatch(frame -> frame.runtime().isPresent()
                                && Provenance.of(frame).isOwn());
    }

    public static boolean waitsForWork(Wait cause, Stack stack) {
        return waitsForWork(new ThreadProfile.Row(cause.state(), stack, cause, Optional.empty(), 0, 0));
    }

    /** Whether a row is a wait for work, or the wait for a CPU that ends one. */
    public static boolean waitsForWork(ThreadProfile.Row row) {
        if (row.cause().state() != Activity.SLEEPING || row.inside().isPresent()) {
            return false;
        }
        if (row.cause().syscall().filter(FOR_CLIENTS_OR_SIGNALS::contains).isPresent()) {
            return true;
        }
        List<Frame> frames = row.stack().frames();
        List<Frame> callers = frames.stream()
                .filter(Provenance.ofProgramsLanguage(frames))
                .dropWhile(frame -> Provenance.of(frame) == Provenance.SYSTEM && !Provenance.isGap(frame))
                .toList();
        Optional<Frame> waiter =
                callers.stream().dropWhile(frame -> WAITING.test(frame.label())).findFirst();
        boolean isKnown = waiter.filter(frame -> FOR_WORK.test(frame.label()) || isPoolWorker(frame, callers))
                .isPresent();
        if (!isKnown) {
            return isLibrarysThread(row, callers);
        }
        // Python's queue waits for a lock that the next task releases.
        return WaitKind.of(row)
                .filter(kind -> kind.isLock() && kind != WaitKind.PYTHON_LOCK)
                .isEmpty();
    }

    /** Knows the workers of Python's and libuv's pools, whose names are too common to tell by themselves. */
    private static boolean isPoolWorker(Frame waiter, List<Frame> callers) {
        return switch (waiter.label()) {
            case "_worker" -> WaitKind.isIn(waiter, "/concurrent/futures/thread.py");
            case "worker" -> callers.getFirst().label().equals("uv_cond_wait");
            default -> false;
        };
    }

    /** Distributions strip libuv and jemalloc, whose own threads wait on a condition only for work. */
    private static boolean isLibrarysThread(ThreadProfile.Row row, List<Frame> callers) {
        return row.stack().cut().isEmpty()
                && !callers.isEmpty()
                && callers.stream()
                        .allMatch(
                                frame -> frame.module().filter(WITH_OWN_THREADS).isPresent()
                                        || Provenance.of(frame) == Provenance.SYSTEM)
                && WaitKind.of(row).equals(Optional.of(WaitKind.CONDITION));
    }
}
