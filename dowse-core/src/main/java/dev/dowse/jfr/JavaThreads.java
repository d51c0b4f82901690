package dev.dowse.jfr;

import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.management.JMException;
import javax.management.ObjectName;

/**
 * Finds the Java thread that has a kernel's thread id. Only a thread dump tells, and that stops the JVM for a moment,
 * so one is taken only for a live thread that the last did not have, and at most once a second.
 */
final class JavaThreads {
    /**
     * Matches a thread's heading in a dump: its id in Java, which the JVM's own threads lack, and its id in the kernel.
     */
    private static final Pattern HEADING =
            Pattern.compile("(?m)^\"[^\n]*\"(?: #(\\d+) \\[\\d+\\])? [^\"\n]* nid=(\\d+) ");

    private static final Duration BETWEEN_DUMPS = Duration.ofSeconds(1);

    private final Map<Integer, Optional<Thread>> known = new HashMap<>();
    private long nextDump = System.nanoTime();
    private boolean canDump = true;

    /**
     * The Java thread with a kernel's id. Empty for a thread that has ended, and for one that is not Java's, such as
     * the garbage collector's.
     */
    Optional<Thread> withId(int tid) {
        boolean isKnown =
                known.containsKey(tid) && known.get(tid).map(Thread::isAlive).orElse(true);
        if (!isKnown) {
            if (!canDump || !Files.exists(Path.of("/proc/self/task/" + tid))) {
                return Optional.empty();
            }
            while (nextDump - System.nanoTime() > 0) {
                LockSupport.parkNanos(nextDump - System.nanoTime());
            }
            learn();
            nextDump = System.nanoTime() + BETWEEN_DUMPS.toNanos();
        }
        return known.computeIfAbsent(tid, _ -> Optional.empty());
    }

    private void learn() {
        Matcher headings = HEADING.matcher(dump());
        Map<String, Thread> byJavaId = new HashMap<>();
        for (Thread thread : allThreads()) {
            byJavaId.put(Long.toString(thread.threadId()), thread);
        }
        // Threads of native libraries are in no dump, and must not each cause another.
        known.entrySet()
                .removeIf(entry ->
                        entry.getValue().isPresent() || !Files.exists(Path.of("/proc/self/task/" + entry.getKey())));
        while (headings.find()) {
            known.put(Integer.valueOf(headings.group(2)), Optional.ofNullable(byJavaId.get(headings.group(1))));
        }
    }

    private static List<Thread> allThreads() {
        ThreadGroup root = Thread.currentThread().getThreadGroup();
        while (root.getParent() != null) {
            root = root.getParent();
        }
        Thread[] threads = new Thread[2 * root.activeCount()];
        return List.of(Arrays.copyOf(threads, root.enumerate(threads)));
    }

    private String dump() {
        try {
            return (String) ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "threadPrint",
                            new Object[] {new String[0]},
                            new String[] {String[].class.getName()});
        } catch (JMException e) {
            canDump = false;
            System.getLogger("dev.dowse")
                    .log(
                            System.Logger.Level.WARNING,
                            "JFR events will have an osThreadId but no thread; add the module jdk.management",
                            e);
            return "";
        }
    }
}
