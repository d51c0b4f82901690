package dev.dowse.output.text;

import dev.dowse.event.Activity;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** The rows of a profile that read alike: threads of one name, doing one thing under the same functions. */
final class Hotspot {
    private static final Pattern SCHEDULER = Pattern.compile(
            "_*(io_|preempt_)?schedule.*|.*_cond_resched.*|_*(folio_)?wait_(on|for).*|_*(out_of_line_wait|bit_wait).*");

    private record Key(
            String group, Activity activity, Activity state, Optional<String> syscall, List<String> functions) {}

    private final Key key;
    private final Map<String, Long> awaited = new HashMap<>();
    private final Map<String, Long> wakers = new HashMap<>();
    private ThreadProfile.Row longest;
    private long count;
    private long nanos;
    private boolean isOfStillThreads = true;

    private Hotspot(Key key, ThreadProfile.Row row) {
        this.key = key;
        this.longest = row;
    }

    /** The hotspots of some groups of threads, the longest first. Time that has no stack at all is left out. */
    static List<Hotspot> of(List<NameGroup> groups) {
        Map<Key, Hotspot> all = new LinkedHashMap<>();
        for (NameGroup group : groups) {
            group.threads()
                    .forEach(thread -> thread.rows().stream()
                            .filter(row -> row.count() > 0)
                            .forEach(row -> {
                                List<String> functions = row.stack().frames().stream()
                                        .map(Frame::label)
                                        .toList();
                                Key key = new Key(
                                        group.name(),
                                        row.activity(),
                                        row.cause().state(),
                                        row.cause().syscall(),
                                        functions);
                                all.computeIfAbsent(key, _ -> new Hotspot(key, row))
                                        .add(row, thread.rows().size() == 1);
                            }));
        }
        return all.values().stream()
                .sorted(Comparator.comparingLong(spot -> -spot.nanos))
                .toList();
    }

    private void add(ThreadProfile.Row row, boolean isAllOfThread) {
        isOfStillThreads &= isAllOfThread && row.activity().isBlocked();
        count += row.count();
        nanos += row.nanos();
        longest = row.nanos() > longest.nanos() ? row : longest;
        row.cause().awaited().ifPresent(object -> awaited.merge(object, row.nanos(), Long::sum));
        row.cause().waker().ifPresent(waker -> wakers.merge(waker.label(), row.nanos(), Long::sum));
    }

    /** Whether the hotspot's threads did nothing but this one wait. */
    boolean isOfStillThreads() {
        return isOfStillThreads;
    }

    String group() {
        return key.group();
    }

    long nanos() {
        return nanos;
    }

    /** The stack of the hotspot's longest row. Its rows can differ in their lines and in the kernel. */
    Stack stack() {
        return longest.stack();
    }

    Optional<Wait.Waker> waker() {
        return longest.cause().waker().filter(_ -> key.activity().isBlocked());
    }

    String describe() {
        if (key.activity() == Activity.RUNNING) {
            return "running";
        }
        String call = key.syscall()
                .map(name -> name + (awaited.isEmpty() ? "" : "(" + foremost(awaited) + ")"))
                .orElse("");
        String times = count == 1 ? "" : ", " + count + " times";
        if (key.activity() == Activity.RUNNABLE) {
            return "runnable, "
                    + (key.state().isBlocked() ? "once woken" + (call.isEmpty() ? "" : " from " + call) : "preempted")
                    + times;
        }
        String place = call.isEmpty()
                ? kernelFunction().map(name -> " in the kernel's " + name).orElse("")
                : " in " + call;
        return (key.activity() == Activity.DISK ? "disk sleep" : key.activity().label())
                + place
                + times
                + (wakers.isEmpty() ? "" : ", woken by " + foremost(wakers));
    }

    private Optional<String> kernelFunction() {
        return stack().kernelFrames().stream()
                .map(Frame::label)
                .filter(SCHEDULER.asMatchPredicate().negate())
                .findFirst();
    }

    private static String foremost(Map<String, Long> times) {
        List<String> names = times.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
                .map(Map.Entry::getKey)
                .toList();
        return names.size() <= 2
                ? String.join(" and ", names)
                : names.getFirst() + " and " + (names.size() - 1) + " more";
    }
}
