package dev.dowse.event.stream;

import dev.dowse.event.Activity;
import dev.dowse.event.Frame;
import dev.dowse.event.ThreadProfile;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/**
 * Tells the threads that a view of a profile can set aside. No syscall that can wait for a lock is a sign of that: a
 * futex serves queues and locks alike, and PostgreSQL waits for a row in epoll_wait. So only known waits count.
 */
public final class IdleThreads {
    private static final Set<String> FOR_CLIENTS_OR_SIGNALS = Set.of("accept", "accept4", "rt_sigtimedwait", "pause");

    /**
     * The functions through which a function waits by itself, as against through code that it has called, or for a
     * lock.
     */
    private static final Predicate<String> WAITING = anyOf(
            "_*(GI_)?_*(futex_abstimed_wait|pthread_cond_|new_sem_wait|do_futex_wait|sem_(timed)?wait).*",
            "_*(internal_)?syscall(_cancel.*)?",
            "(Platform)?Monitor::wait.*|PosixSemaphore::.*wait|Semaphore::wait|MonitorLocker::wait",
            "uv_cond_wait|uv_sem_wait",
            "runtime\\.(futex|futexsleep|notesleep|notetsleep(_internal)?|mPark)(\\.abi0)?");

    /** Where the service threads of runtimes and libraries wait to be given work. */
    private static final Predicate<String> FOR_WORK = anyOf(
            // HotSpot
            "WorkerThread::run|WorkerTaskDispatcher::worker_run_task|CompileQueue::get|VMThread::wait_for_operation",
            "ServiceThread::service_thread_entry|MonitorDeflationThread::monitor_deflation_thread_entry",
            "NotificationThread::notification_thread_entry|os::signal_wait|check_pending_signals",
            "JVM_WaitForReferencePendingList|G1ConcurrentMarkThread::(run_service|wait_for_next_cycle)",
            // Go's threads that have no goroutine
            "runtime\\.(stopm|sysmon|templateThread)",
            // Node
            "node::TaskQueue<.*>::(Locked::)?BlockingPop|node::.*PlatformWorkerThread|node::inspector::.*StartIoThreadMain",
            // Redis and jemalloc
            "bioProcessBackgroundJobs|background_thread_(sleep|entry)");

    private IdleThreads() {}

    private static Predicate<String> anyOf(String... patterns) {
        return Pattern.compile(String.join("|", patterns)).asMatchPredicate();
    }

    /** Whether a thread never ran, and is known to have waited only for work. */
    public static boolean isIdle(ThreadProfile thread) {
        return thread.rows().stream()
                .allMatch(row ->
                        row.activity() == Activity.SLEEPING && row.inside().isEmpty() && waitsForWork(row));
    }

    private static boolean waitsForWork(ThreadProfile.Row row) {
        return row.cause().syscall().filter(FOR_CLIENTS_OR_SIGNALS::contains).isPresent()
                || row.stack().frames().stream()
                        .dropWhile(frame -> frame.function().isEmpty() && isInLibc(frame))
                        .map(Frame::label)
                        .dropWhile(WAITING)
                        .limit(1)
                        .anyMatch(FOR_WORK);
    }

    /** A stripped C library has no names for the functions below pthread_cond_wait. */
    private static boolean isInLibc(Frame frame) {
        return frame.object()
                .filter(path -> path.contains("/libc.so") || path.contains("/ld-musl-"))
                .isPresent();
    }
}
