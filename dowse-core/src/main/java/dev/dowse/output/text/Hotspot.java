package dev.dowse.output.text;

import dev.dowse.event.Activity;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import dev.dowse.event.profile.Provenance;
import dev.dowse.event.profile.WaitKind;
import dev.dowse.wording.Durations;
import java.util.Comparator;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The rows of a profile that read alike: one group of threads, doing one thing under the same functions. The time that
 * they waited for a CPU there is a part of it.
 */
final class Hotspot {
    /** The kinds of hotspots that are ranked apart. */
    enum Rank {
        RUNNING,
        LOCK,
        WAIT,
        BACKGROUND
    }

    /** The longest first, and background waits last. */
    static final Comparator<Hotspot> ORDER =
            Comparator.comparing((Hotspot spot) -> spot.isBackground).thenComparingLong(spot -> -spot.nanos);

    private static final Pattern SCHEDULER = Pattern.compile(
            "_*(io_|preempt_)?schedule.*|.*_cond_resched.*|_*(folio_)?wait_(on|for).*|_*(out_of_line_wait|bit_wait).*");

    private static final int MOST_LINES = 3;

    /** Running, or a wait for a CPU, is not mentioned if it is less than this part of the time. */
    private static final int SLIGHT_PART = 10;

    /** What is shown of a stack: all its functions, or the program's own and some lines of its callers. */
    private record Functions(List<FunctionName> named, List<String> callers) {
        static Functions of(ThreadTimes.Part part, int callerLines) {
            return callerLines == 0
                    ? new Functions(part.frames().stream().map(FunctionName::of).toList(), List.of())
                    : new Functions(
                            part.ownFrame().map(FunctionName::of).stream().toList(),
                            ShortStacks.callers(part.row().stack(), part.own().orElse(0), callerLines));
        }
    }

    private record Key(String group, Activity state, String subject, Functions functions) {}

    private final Key key;
    private final long groupNanos;
    private final Map<String, Long> awaited = new HashMap<>();
    private final Map<String, Long> wakers = new HashMap<>();
    private final Map<String, Long> callees = new HashMap<>();
    private final Map<String, Long> lines = new HashMap<>();
    private ThreadTimes.Part longest;
    private long count;
    private long nanos;
    private long runnableNanos;
    private boolean isBackground = true;

    private Hotspot(Key key, long groupNanos, ThreadTimes.Part part) {
        this.key = key;
        this.groupNanos = groupNanos;
        this.longest = part;
    }

    /**
     * The hotspots of some groups of threads. Idle waits, and time that has no stack at all, are
     * left out.
     *
     * @param callerLines how many lines of callers are shown, and so tell stacks apart; 0 if whole stacks do
     */
    static List<Hotspot> of(List<ProfileGroup> groups, int callerLines) {
        Map<Key, Hotspot> all = new LinkedHashMap<>();
        IdentityHashMap<Stack, Functions> known = new IdentityHashMap<>();
        for (ProfileGroup group : groups) {
            long total = group.parts().mapToLong(part -> part.row().nanos()).sum();
            group.parts()
                    .filter(part -> part.row().count() > 0 && !part.isIdle())
                    .forEach(part -> {
                        Functions functions =
                                known.computeIfAbsent(part.row().stack(), _ -> Functions.of(part, callerLines));
                        Key key = part.isOfBlocking()
                                ? new Key(group.name(), part.row().cause().state(), part.subject(), functions)
                                : new Key(group.name(), Activity.RUNNING, "", functions);
                        all.computeIfAbsent(key, _ -> new Hotspot(key, total, part))
                                .add(part);
                    });
        }
        return List.copyOf(all.values());
    }

    private void add(ThreadTimes.Part part) {
        ThreadProfile.Row row = part.row();
        isBackground &= part.isBackground();
        nanos += row.nanos();
        if (row.activity() == Activity.RUNNABLE) {
            runnableNanos += row.nanos();
        } else {
            count += row.count();
        }
        longest = row.nanos() > longest.row().nanos() ? part : longest;
        row.cause().awaited().ifPresent(object -> awaited.merge(object, row.nanos(), Long::sum));
        row.cause().waker().ifPresent(waker -> wakers.merge(waker.label(), row.nanos(), Long::sum));
        callee(part).ifPresent(frame -> callees.merge(FunctionName.of(frame).name(), row.nanos(), Long::sum));
        part.ownFrame()
                .ifPresent(own ->
                        own.line().ifPresent(line -> lines.merge(Integer.toString(line), row.nanos(), Long::sum)));
    }

    /**
     * The library's function that the own frame has called, in a runtime; in native code, where a thread ran below the own
     * frame. For a wait only a package's says more than the wait's kind does.
     */
    private static Optional<Frame> callee(ThreadTimes.Part part) {
        List<Frame> called = part.frames().subList(0, part.own().orElse(0));
        Stream<Frame> outermostFirst =
                called.reversed().stream().filter(frame -> frame.runtime().isPresent());
        return part.isOfBlocking()
                ? outermostFirst
                        .filter(frame -> Provenance.of(frame) == Provenance.PACKAGE)
                        .findFirst()
                : outermostFirst.findFirst().or(() -> called.stream().findFirst());
    }

    Rank rank() {
        if (isBackground) {
            return Rank.BACKGROUND;
        }
        return !longest.isOfBlocking()
                ? Rank.RUNNING
                : longest.kind().filter(WaitKind::isLock).isPresent() ? Rank.LOCK : Rank.WAIT;
    }

    String group() {
        return key.group();
    }

    /** All the time of the hotspot's group of threads. */
    long groupNanos() {
        return groupNanos;
    }

    long nanos() {
        return nanos;
    }

    /** The stack of the hotspot's longest row. Its rows can differ in their lines, in libraries and in the kernel. */
    Stack stack() {
        return longest.row().stack();
    }

    /** The lines that follow the description, unless whole stacks do. */
    List<String> inShort() {
        return Stream.concat(
                        key.functions().callers().stream(),
                        wakerStack().map(ShortStacks::waker).orElse(List.of()).stream())
                .toList();
    }

    Optional<Stack> wakerStack() {
        return longest.row().cause().waker().flatMap(Wait.Waker::stack);
    }

    /** The program's own frame with its lines, and what it was doing: {@code Cart.total Cart.java:31, monitor}. */
    String describe() {
        String place = longest.ownFrame().map(own -> place(own) + ", ").orElse("");
        if (nanos - runnableNanos <= (longest.isOfBlocking() ? 0 : nanos / SLIGHT_PART)) {
            return place + "waiting for a CPU" + (longest.isOfBlocking() ? " after " + waitsFor() : "");
        }
        String runnable = runnableNanos > nanos / SLIGHT_PART
                ? " (" + Durations.format(runnableNanos) + " waiting for a CPU)"
                : "";
        if (!longest.isOfBlocking()) {
            return place + "running" + inCallees() + runnable;
        }
        return place
                + waitsFor()
                + inCallees()
                + (count == 1 ? "" : ", " + count + " times")
                + (wakers.isEmpty() ? "" : ", woken by " + foremost(wakers))
                + runnable;
    }

    private String place(Frame own) {
        List<String> numbers = longestFirst(lines);
        String where = numbers.stream().limit(MOST_LINES).collect(Collectors.joining(",", ":", ""))
                + (numbers.size() > MOST_LINES ? ",..." : "");
        return FunctionName.of(own).name()
                + own.file()
                        .map(file -> " " + FunctionName.lastPart(file) + (numbers.isEmpty() ? "" : where))
                        .orElse("");
    }

    /** Names the library functions if most of the time was in them. */
    private String inCallees() {
        long below = callees.values().stream().mapToLong(Long::longValue).sum();
        return below <= nanos / 2 ? "" : (below < nanos ? " mostly in " : " in ") + foremost(callees);
    }

    private String waitsFor() {
        Optional<WaitKind> kind = longest.kind();
        String what;
        if (kind.isPresent()) {
            what = key.subject() + (kind.get().hasAddress() && !awaited.isEmpty() ? " " + foremost(awaited) : "");
        } else if (longest.row().cause().syscall().isPresent()) {
            what = key.subject() + (awaited.isEmpty() ? "" : "(" + foremost(awaited) + ")");
        } else {
            what = kernelFunction().map(name -> "the kernel's " + name).orElse("parked");
        }
        return switch (key.state()) {
            case DISK -> "disk sleep in " + what;
            case STOPPED -> "stopped in " + what;
            case RUNNING, RUNNABLE, SLEEPING -> what;
        };
    }

    private Optional<String> kernelFunction() {
        return stack().kernelFrames().stream()
                .map(Frame::label)
                .filter(SCHEDULER.asMatchPredicate().negate())
                .findFirst();
    }

    private static List<String> longestFirst(Map<String, Long> times) {
        return times.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed().thenComparing(Map.Entry.comparingByKey()))
                .map(Map.Entry::getKey)
                .toList();
    }

    private static String foremost(Map<String, Long> times) {
        List<String> names = longestFirst(times);
        return names.size() <= 2
                ? String.join(" and ", names)
                : names.getFirst() + " and " + (names.size() - 1) + " more";
    }
}
