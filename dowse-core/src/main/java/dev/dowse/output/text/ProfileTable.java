package dev.dowse.output.text;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.profile.IdleThreads;
import dev.dowse.output.ThreadNames;
import dev.dowse.request.Request;
import dev.dowse.wording.Durations;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Lays out a profile on one screen: the functions that take its time, the stacks that do, and its threads. */
final class ProfileTable {
    /** The number of lines where no terminal says how many there are. */
    private static final int USUAL_ROWS = 40;

    /** The lines that are in no table or stack: the title, two that begin with "and", the totals, and blank ones. */
    private static final int OTHER_ROWS = 7;

    private static final int LEAST_STACKS = 2;
    private static final int STALL_STACKS = 3;

    /** A stack that took less than this part of a stall is left out of it. */
    private static final int SLIGHT_PART = 20;

    private static final int IDLE_NAMES = 3;
    private static final int FUNCTION_WIDTH = 80;
    private static final String INDENT = " ".repeat(8);
    private static final String SELF_AND_TOTAL = "  %12s  %12s";

    /** The share of the rows that each table may take. */
    private static final int TABLE_SHARE = 4;

    private record Line(String name, int threads, List<ThreadTimes.Part> parts) {
        long nanos(Predicate<ThreadTimes.Part> wanted) {
            return parts.stream()
                    .filter(wanted)
                    .mapToLong(part -> part.row().nanos())
                    .sum();
        }
    }

    private final TextOptions options;
    private final TextBuffer out;
    private final StackLines stacks;
    private final int rows;

    ProfileTable(TextOptions options, TextBuffer out, StackLines stacks) {
        this.options = options;
        this.out = out;
        this.stacks = stacks;
        this.rows = options.rows() == Integer.MAX_VALUE ? USUAL_ROWS : options.rows();
    }

    void write(Event.Profile profile) {
        long nanos = profile.endNanos() - profile.startNanos();
        out.ascii("\nProfile of " + Durations.format(nanos));
        out.ascii(profile.threads().isEmpty() ? ": no time was spent in what was asked for\n" : ":\n");
        // Where nothing but housekeeping ran, why each thread sleeps is the whole answer.
        boolean showsAll = options.showsIdle() || profile.threads().stream().allMatch(IdleThreads::isIdle);
        List<ThreadTimes> threads = ThreadTimes.of(profile.threads(), showsAll);
        Map<Boolean, List<ThreadTimes>> idle = threads.stream()
                .collect(Collectors.partitioningBy(times -> !showsAll && IdleThreads.isIdle(times.thread())));
        List<ProfileGroup> groups = ProfileGroup.of(
                requireNonNull(idle.get(false)),
                new ThreadNames(profile.threads(), options.grouping()),
                options.grouping());
        boolean isFull = options.wholeStacks() > 0;
        List<Line> calls = limited(calls(threads), isFull);
        List<Line> names = limited(
                groups.stream()
                        .map(group -> new Line(
                                group.name(), group.count(), group.parts().toList()))
                        .toList(),
                isFull || options.grouping() != Request.Grouping.TOGETHER);

        // Many threads that are each nearly idle can add up to much running time, so the functions have theirs too.
        int used = functions(new FunctionTimes(threads.stream().flatMap(times -> times.parts().stream())), nanos);
        hotspots(
                Hotspot.of(groups, isFull ? 0 : rows < USUAL_ROWS ? 1 : 2),
                rows - OTHER_ROWS - used - heightOf(calls) - heightOf(names),
                nanos);
        table("inside", calls);
        table("name", names);
        idle(ProfileGroup.byName(
                requireNonNull(idle.get(true)), new ThreadNames(profile.threads(), Request.Grouping.TOGETHER)));
    }

    /** Writes the few stacks that took most of one thread's time. Each line starts with its line break. */
    void writeStacks(ThreadProfile thread) {
        boolean isFull = options.wholeStacks() > 0;
        ProfileGroup group = new ProfileGroup(thread.comm(), ThreadTimes.of(List.of(thread), true));
        Hotspot.of(List.of(group), isFull ? 0 : 1).stream()
                .sorted(Comparator.comparingLong(spot -> -spot.nanos()))
                .limit(isFull ? options.wholeStacks() : STALL_STACKS)
                .filter(spot -> isFull
                        || spot.nanos() >= spot.groupNanos() / SLIGHT_PART
                        || spot.nanos() >= thread.rows().getFirst().nanos())
                .forEach(spot -> {
                    out.ascii("\n  " + share(spot.nanos(), spot.groupNanos()) + "  ")
                            .text(spot.describe());
                    if (isFull) {
                        stacks.write(spot.stack(), out);
                    } else {
                        spot.inShort()
                                .forEach(line -> out.ascii("\n" + INDENT)
                                        .style(TextBuffer.Style.FAINT)
                                        .text(line)
                                        .plain());
                    }
                });
    }

    /** The rows that a table takes from the stacks. One that lists every thread goes on below the screen. */
    private int heightOf(List<Line> table) {
        return table.isEmpty() ? 0 : 2 + Math.min(table.size(), mostLines());
    }

    private int mostLines() {
        return Math.max(2, rows / TABLE_SHARE - 1);
    }

    /** Writes the table of functions, and gives the number of its lines. */
    private int functions(FunctionTimes times, long profileNanos) {
        List<FunctionTimes.Entry> entries = times.foremost(Math.max(mostLines(), options.wholeStacks()), profileNanos);
        if (entries.isEmpty()) {
            return 0;
        }
        boolean ran = times.runningNanos() > 0;
        boolean waited = times.blockedNanos() > 0;
        heading((ran ? SELF_AND_TOTAL.formatted("running self", "total") : "")
                + (waited ? SELF_AND_TOTAL.formatted("blocked self", "total") : "")
                + "  function");
        for (FunctionTimes.Entry entry : entries) {
            out.ascii(ran ? shares(entry.running, times.runningNanos()) : "");
            out.ascii(waited ? shares(entry.blocked, times.blockedNanos()) : "");
            String name = entry.function.name();
            String place = entry.function.place();
            out.text("  " + (name.length() > FUNCTION_WIDTH ? name.substring(0, FUNCTION_WIDTH) + "..." : name));
            out.style(TextBuffer.Style.FAINT)
                    .text(place.isEmpty() ? "" : " (" + FunctionName.lastPart(place) + ")")
                    .plain()
                    .put('\n');
        }
        return entries.size() + 1;
    }

    private static String shares(FunctionTimes.Time time, long whole) {
        return SELF_AND_TOTAL.formatted(share(time.self, whole), share(time.total, whole));
    }

    private void heading(String text) {
        out.style(TextBuffer.Style.NAME).ascii(text).plain().put('\n');
    }

    private static List<Line> calls(List<ThreadTimes> all) {
        Map<String, List<ThreadTimes.Part>> parts = new TreeMap<>();
        Map<String, Integer> threads = new HashMap<>();
        for (ThreadTimes times : all) {
            times.parts().stream()
                    .filter(part -> part.row().inside().isPresent())
                    .collect(Collectors.groupingBy(part -> part.row().inside().orElseThrow()))
                    .forEach((name, some) -> {
                        parts.computeIfAbsent(name, _ -> new ArrayList<>()).addAll(some);
                        threads.merge(name, times.thread().threads(), Integer::sum);
                    });
        }
        return parts.entrySet().stream()
                .map(call -> new Line(call.getKey(), threads.getOrDefault(call.getKey(), 0), call.getValue()))
                .sorted(Comparator.comparingLong(line -> -line.nanos(_ -> true)))
                .toList();
    }

    /** The lines that fit a table, of which the last adds up the rest. */
    private List<Line> limited(List<Line> all, boolean hasRoom) {
        if (hasRoom || all.size() <= mostLines()) {
            return all;
        }
        List<Line> lines = new ArrayList<>(all.subList(0, mostLines() - 1));
        List<Line> rest = all.subList(lines.size(), all.size());
        lines.add(new Line(
                "(" + rest.size() + " more)",
                rest.stream().mapToInt(Line::threads).sum(),
                rest.stream().flatMap(line -> line.parts().stream()).toList()));
        return lines;
    }

    private void table(String heading, List<Line> lines) {
        if (lines.isEmpty()) {
            return;
        }
        Predicate<ThreadTimes.Part> isBlocked = part -> part.row().activity().isBlocked();
        Predicate<ThreadTimes.Part> isIdle = isBlocked.and(ThreadTimes.Part::isIdle);
        boolean hasIdle = lines.stream().anyMatch(line -> line.nanos(isIdle) > 0);
        int width = lines.stream().mapToInt(line -> line.name().length()).reduce(heading.length(), Math::max);
        String layout = "  %-" + width + "s  %7s  %12s  %12s  %12s" + (hasIdle ? "  %12s" : "");
        out.put('\n');
        heading(layout.formatted(heading, "threads", "running", "runnable", "blocked", "idle"));
        for (Line line : lines) {
            long total = line.nanos(_ -> true);
            out.text(layout.formatted(
                            line.name(),
                            line.threads(),
                            share(line.nanos(part -> part.row().activity() == Activity.RUNNING), total),
                            share(line.nanos(part -> part.row().activity() == Activity.RUNNABLE), total),
                            share(line.nanos(isBlocked.and(isIdle.negate())), total),
                            share(line.nanos(isIdle), total)))
                    .put('\n');
        }
    }

    private static String share(long part, long whole) {
        return part == 0 ? "-" : "%7s %3s%%".formatted(Durations.format(part), Math.round(100.0 * part / whole));
    }

    private void idle(List<ProfileGroup> groups) {
        int count = groups.stream().mapToInt(ProfileGroup::count).sum();
        if (count > 0) {
            String names = groups.stream()
                    .sorted(Comparator.comparingInt(group -> -group.count()))
                    .limit(IDLE_NAMES)
                    .map(ProfileGroup::name)
                    .collect(Collectors.joining(", ", " (", groups.size() > IDLE_NAMES ? ", ...)" : ")"));
            out.text("  and " + count + (count == 1 ? " idle thread" : " idle threads") + names + ", which "
                            + Setting.IDLE_THREADS + " shows")
                    .put('\n');
        }
    }

    private void hotspots(List<Hotspot> all, int room, long profileNanos) {
        boolean isFull = options.wholeStacks() > 0;
        List<Hotspot> shown = new ArrayList<>(Ranking.shared(
                rankings(all, profileNanos),
                isFull ? options.wholeStacks() : Math.max(LEAST_STACKS, room),
                profileNanos));
        while (!isFull && shown.size() > LEAST_STACKS && linesOf(shown) > room) {
            shown.removeLast();
        }
        shown.sort(Hotspot.ORDER);
        out.ascii(shown.isEmpty() ? "" : "\n");
        for (Hotspot spot : shown) {
            out.ascii("  " + share(spot.nanos(), spot.groupNanos()) + "  ");
            out.style(TextBuffer.Style.NAME).text(spot.group()).plain().text(": " + spot.describe());
            if (options.wholeStacks() > 0) {
                stacks.write(spot.stack(), out);
                spot.wakerStack().ifPresent(stack -> stacks.write(stack, out.ascii("\n      woken from:")));
            } else {
                spot.inShort()
                        .forEach(line -> out.ascii("\n" + INDENT)
                                .style(TextBuffer.Style.FAINT)
                                .text(line)
                                .plain());
            }
            out.put('\n');
        }
        int more = all.size() - shown.size();
        if (more > 0) {
            out.ascii("  and " + more + (more == 1 ? " more stack" : " more stacks") + ", of "
                    + Durations.format(nanosOf(all) - nanosOf(shown))
                    + "; " + Setting.TOP_STACKS + " gives N in full, and " + Setting.HTML + " all\n");
        }
    }

    private static int linesOf(List<Hotspot> spots) {
        return spots.stream().mapToInt(spot -> 1 + spot.inShort().size()).sum();
    }

    private static long nanosOf(List<Hotspot> spots) {
        return spots.stream().mapToLong(Hotspot::nanos).sum();
    }

    /** Ranks running time, waits for locks, other waits and background waits apart. The longest kind comes first. */
    private List<Ranking<Hotspot>> rankings(List<Hotspot> all, long profileNanos) {
        long longest = all.stream()
                .filter(spot -> spot.rank() != Hotspot.Rank.BACKGROUND)
                .mapToLong(Hotspot::nanos)
                .max()
                .orElse(0);
        long slight = options.wholeStacks() > 0 ? 0 : Ranking.slightNanos(longest, profileNanos);
        return Arrays.stream(Hotspot.Rank.values())
                .map(rank -> Ranking.of(
                        all.stream().filter(spot -> spot.rank() == rank).toList(), Hotspot::nanos, slight))
                .filter(ranking -> !ranking.items().isEmpty())
                .sorted(Comparator.comparing(ranking -> ranking.items().getFirst(), Hotspot.ORDER))
                .toList();
    }
}
