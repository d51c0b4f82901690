package dev.dowse.output.text;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.IdleThreads;
import dev.dowse.wording.Setting;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lays out a profile on one screen: the time of each group of threads, then the stacks that took most of it. */
final class ProfileTable {
    /** The number of lines where no terminal says how many there are. */
    private static final int USUAL_ROWS = 40;

    private static final int WIDTH = 100;
    private static final int STACK_LINES = 2;
    private static final int IDLE_NAMES = 3;
    private static final String INDENT = " ".repeat(8);

    /** The share of the rows that each table may take. */
    private static final int TABLE_SHARE = 4;

    private record Line(String name, int threads, List<ThreadProfile.Row> rows) {
        long nanos(Predicate<Activity> wanted) {
            return rows.stream()
                    .filter(row -> wanted.test(row.activity()))
                    .mapToLong(ThreadProfile.Row::nanos)
                    .sum();
        }
    }

    private final TextOptions options;
    private final TextBuffer out;
    private final StackLines stacks;
    private final int rows;
    private int rowsUsed;

    ProfileTable(TextOptions options, TextBuffer out, StackLines stacks) {
        this.options = options;
        this.out = out;
        this.stacks = stacks;
        this.rows = options.wholeStacks() > 0
                ? Integer.MAX_VALUE
                : options.rows() == Integer.MAX_VALUE ? USUAL_ROWS : options.rows();
    }

    void write(Event.Profile profile) {
        out.ascii("\nProfile of " + Durations.format(profile.endNanos() - profile.startNanos()));
        out.ascii(profile.threads().isEmpty() ? ": no time was spent in what was asked for\n" : ":\n");
        // Where nothing ran, why each thread sleeps is the whole answer.
        boolean showsAll = options.showsIdle() || profile.threads().stream().allMatch(IdleThreads::isIdle);
        Map<Boolean, List<ThreadProfile>> idle = profile.threads().stream()
                .collect(Collectors.partitioningBy(thread -> !showsAll && IdleThreads.isIdle(thread)));
        List<NameGroup> groups = NameGroup.of(requireNonNull(idle.get(false)));
        table(
                "name",
                groups.stream()
                        .map(group -> new Line(
                                group.name(), group.count(), group.rows().toList()))
                        .toList());
        idle(NameGroup.of(requireNonNull(idle.get(true))));
        table("inside", calls(profile));
        hotspots(groups);
    }

    private static List<Line> calls(Event.Profile profile) {
        Map<String, List<ThreadProfile.Row>> rows = new TreeMap<>();
        Map<String, Integer> threads = new HashMap<>();
        for (ThreadProfile thread : profile.threads()) {
            thread.rows()
                    .forEach(row -> row.inside()
                            .ifPresent(name -> rows.computeIfAbsent(name, _ -> new ArrayList<>())
                                    .add(row)));
            thread.rows().stream()
                    .flatMap(row -> row.inside().stream())
                    .distinct()
                    .forEach(name -> threads.merge(name, thread.threads(), Integer::sum));
        }
        return rows.entrySet().stream()
                .map(call -> new Line(call.getKey(), threads.getOrDefault(call.getKey(), 0), call.getValue()))
                .sorted(Comparator.comparingLong(line -> -line.nanos(_ -> true)))
                .toList();
    }

    private void table(String heading, List<Line> all) {
        if (all.isEmpty()) {
            return;
        }
        int most = Math.max(2, rows / TABLE_SHARE);
        List<Line> lines = new ArrayList<>(all.subList(0, all.size() > most ? most - 1 : all.size()));
        List<Line> rest = all.subList(lines.size(), all.size());
        if (!rest.isEmpty()) {
            lines.add(new Line(
                    "(" + rest.size() + " more)",
                    rest.stream().mapToInt(Line::threads).sum(),
                    rest.stream().flatMap(line -> line.rows().stream()).toList()));
        }
        int width = lines.stream().mapToInt(line -> line.name().length()).reduce(heading.length(), Math::max);
        String layout = "  %-" + width + "s  %7s  %12s  %12s  %12s";
        out.ascii(rowsUsed++ > 0 ? "\n" : "");
        out.style(TextBuffer.Style.NAME)
                .text(layout.formatted(heading, "threads", "running", "runnable", "blocked"))
                .plain();
        endLine();
        for (Line line : lines) {
            long total = line.nanos(_ -> true);
            out.text(layout.formatted(
                    line.name(),
                    line.threads(),
                    share(line.nanos(Activity.RUNNING::equals), total),
                    share(line.nanos(Activity.RUNNABLE::equals), total),
                    share(line.nanos(Activity::isBlocked), total)));
            endLine();
        }
    }

    private static String share(long nanos, long total) {
        return nanos == 0 ? "-" : "%7s %3s%%".formatted(Durations.format(nanos), Math.round(100.0 * nanos / total));
    }

    private void idle(List<NameGroup> groups) {
        int count = groups.stream().mapToInt(NameGroup::count).sum();
        if (count > 0) {
            String names = groups.stream()
                    .limit(IDLE_NAMES)
                    .map(NameGroup::name)
                    .collect(Collectors.joining(", ", " (", groups.size() > IDLE_NAMES ? ", ...)" : ")"));
            out.text("  and " + count + (count == 1 ? " idle thread" : " idle threads") + names + ", which "
                    + Setting.IDLE_THREADS + " shows");
            endLine();
        }
    }

    private void hotspots(List<NameGroup> groups) {
        List<Hotspot> all = Hotspot.of(groups);
        Map<String, Long> totals =
                groups.stream().collect(Collectors.toMap(NameGroup::name, group -> group.nanos(_ -> true), Long::sum));
        int count = options.wholeStacks() > 0
                ? options.wholeStacks()
                : Math.max(1, (rows - rowsUsed - 2) / (1 + STACK_LINES));
        List<Hotspot> shown = foremost(all, count);
        out.ascii(shown.isEmpty() ? "" : "\n");
        for (Hotspot spot : shown) {
            out.ascii("  " + share(spot.nanos(), totals.getOrDefault(spot.group(), spot.nanos())) + "  ");
            out.style(TextBuffer.Style.NAME).text(spot.group()).plain().text(": " + spot.describe());
            Optional<Stack> wakerStack = spot.waker().flatMap(Wait.Waker::stack);
            if (options.wholeStacks() > 0) {
                stacks.write(spot.stack(), out);
                wakerStack.ifPresent(stack -> stacks.write(stack, out.ascii("\n      woken from:")));
            } else {
                inShort("", spot.stack(), wakerStack.isPresent() ? 1 : STACK_LINES);
                wakerStack.ifPresent(stack -> inShort("woken from ", stack, 1));
            }
            endLine();
        }
        List<Hotspot> rest = all.stream().filter(spot -> !shown.contains(spot)).toList();
        if (!rest.isEmpty()) {
            out.ascii("  and " + rest.size() + " more stacks, of "
                    + Durations.format(rest.stream().mapToLong(Hotspot::nanos).sum())
                    + "; " + Setting.TOP_STACKS + " gives N in full, and " + Setting.HTML + " all");
            endLine();
        }
    }

    /**
     * Threads that never ran would outweigh all others, so they come last, and get half the room unless more is spare.
     */
    private static List<Hotspot> foremost(List<Hotspot> all, int count) {
        List<Hotspot> still = all.stream().filter(Hotspot::isOfStillThreads).toList();
        Stream<Hotspot> active = all.stream().filter(spot -> !spot.isOfStillThreads());
        return Stream.concat(active.limit(count - Math.min(still.size(), count / 2)), still.stream())
                .limit(count)
                .toList();
    }

    /** The innermost functions that fit on a few lines; the kernel's, if there are no others. */
    private void inShort(String prefix, Stack stack, int lines) {
        Deque<String> names = (stack.frames().isEmpty() ? stack.kernelFrames() : stack.frames())
                .stream().map(Frame::label).collect(Collectors.toCollection(ArrayDeque::new));
        stack.cut().ifPresent(reason -> names.add("<cut: " + reason + ">"));
        for (int line = 0; line < lines && !names.isEmpty(); line++) {
            StringBuilder text =
                    new StringBuilder(INDENT).append(line == 0 ? prefix : "< ").append(names.pop());
            while (!names.isEmpty() && text.length() + names.getFirst().length() + " <  < ...".length() <= WIDTH) {
                text.append(" < ").append(names.pop());
            }
            if (text.length() > WIDTH) {
                text.setLength(WIDTH - "...".length());
                text.append("...");
            } else if (line == lines - 1 && !names.isEmpty()) {
                text.append(" < ...");
            }
            out.put('\n').style(TextBuffer.Style.FAINT).text(text.toString()).plain();
        }
    }

    private void endLine() {
        out.put('\n');
        rowsUsed++;
    }
}
