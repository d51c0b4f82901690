package dev.dowse.output;

import dev.dowse.event.ThreadProfile;
import dev.dowse.request.Request;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names under which the views of a profile list its threads. */
public final class ThreadNames {
    /** What a PostgreSQL backend's title has after its client changes with each query. */
    private static final Pattern LASTING = Pattern.compile("postgres: .*?(\\[local]|\\(\\d+\\))");

    private final Map<Integer, ThreadProfile> mainThreads = new HashMap<>();
    private final Request.Grouping grouping;

    /** The threads come as a profile has them, so a process is named as it was while it ran longest. */
    public ThreadNames(List<ThreadProfile> threads, Request.Grouping grouping) {
        this.grouping = grouping;
        threads.stream()
                .filter(thread -> thread.tid() == thread.pid())
                .forEach(thread -> mainThreads.putIfAbsent(thread.pid(), thread));
        threads.forEach(thread -> mainThreads.putIfAbsent(thread.pid(), thread));
    }

    /** The name of a thread, or of its process, with the id by which the profile is divided; or that of its workload. */
    public String of(ThreadProfile thread) {
        return switch (grouping) {
            case TOGETHER -> plain(thread);
            case BY_THREAD -> ofThread(thread);
            case BY_PROCESS -> ofProcess(thread);
            case BY_UNIT, BY_CONTAINER, BY_POD -> {
                String part = grouping.part().orElseThrow();
                yield thread.workload().flatMap(workload -> workload.part(part)).orElse("(no " + part + ")");
            }
        };
    }

    /** A thread's name, or for a main thread its process's title if it has one. */
    private static String plain(ThreadProfile thread) {
        return thread.tid() == thread.pid() ? titled(thread) : thread.comm();
    }

    private static String titled(ThreadProfile thread) {
        return thread.title()
                .map(title -> {
                    Matcher lasting = LASTING.matcher(title);
                    return lasting.lookingAt() ? lasting.group() : title;
                })
                .orElse(thread.comm());
    }

    /** A thread's name and id. Threads that have ended and been added up have no id. */
    public static String ofThread(ThreadProfile thread) {
        return thread.tid() == 0 ? thread.comm() : plain(thread) + "/" + thread.tid();
    }

    private String ofProcess(ThreadProfile thread) {
        return thread.pid() == 0
                ? thread.comm()
                : titled(mainThreads.getOrDefault(thread.pid(), thread)) + "/" + thread.pid();
    }
}
