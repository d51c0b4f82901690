package dev.dowse.stage.top;

import dev.dowse.event.Activity;
import dev.dowse.event.Frame;
import dev.dowse.event.Overview;
import dev.dowse.event.Stack;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.profile.RowNames;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Adds up one interval's profile and summary as the tables of an overview. */
final class OverviewTables {
    private static final int MOST_STACKS = 20;

    /** The kernel's function for a syscall. */
    private static final Pattern SYSCALL = Pattern.compile("__\\w+?_sys_(\\w+)");

    private static final class Sum {
        final Map<String, IdentityHashMap<Stack, Long>> stacks = new HashMap<>();
        long count;
        long nanos;
        long otherNanos;

        void add(Stack stack, String activity, long time) {
            stacks.computeIfAbsent(activity, _ -> new IdentityHashMap<>()).merge(stack, time, Long::sum);
        }

        Overview.Row row(String name) {
            List<Overview.Share> shares = new ArrayList<>();
            stacks.forEach((activity, some) ->
                    some.forEach((stack, time) -> shares.add(new Overview.Share(stack, activity, time))));
            shares.sort(Comparator.comparingLong(share -> -share.nanos()));
            return new Overview.Row(
                    name, count, nanos, otherNanos, shares.subList(0, Math.min(shares.size(), MOST_STACKS)));
        }
    }

    private final RowNames names = new RowNames();
    private final Map<Overview.Table, Map<String, Sum>> tables = new EnumMap<>(Overview.Table.class);

    private OverviewTables() {}

    static Map<Overview.Table, List<Overview.Row>> of(List<ThreadProfile> threads, List<SummaryRow> counted) {
        OverviewTables all = new OverviewTables();
        for (SummaryRow row : counted) {
            Sum sum = all.sum(
                    row.requests().isPresent() ? Overview.Table.REQUESTS : Overview.Table.SYSCALLS, row.label());
            sum.count += row.count();
            sum.nanos += row.times().map(SummaryRow.Times::total).orElse(0L);
            sum.otherNanos = row.times().map(SummaryRow.Times::max).orElse(0L);
        }
        threads.forEach(thread -> thread.rows().forEach(row -> all.add(thread, row)));
        Map<Overview.Table, List<Overview.Row>> rows = new EnumMap<>(Overview.Table.class);
        all.tables.forEach((table, sums) -> rows.put(
                table,
                sums.entrySet().stream()
                        .map(sum -> sum.getValue().row(sum.getKey()))
                        .sorted(Comparator.comparingLong((Overview.Row row) -> -row.nanos())
                                .thenComparingLong(row -> -row.otherNanos())
                                .thenComparing(Overview.Row::name))
                        .toList()));
        return rows;
    }

    private Sum sum(Overview.Table table, String name) {
        return tables.computeIfAbsent(table, _ -> new HashMap<>()).computeIfAbsent(name, _ -> new Sum());
    }

    private void add(ThreadProfile thread, ThreadProfile.Row row) {
        String activity = names.activity(row);
        String name = thread.title().filter(_ -> thread.tid() == thread.pid()).orElse(thread.comm());
        Sum ofThread = sum(Overview.Table.THREADS, thread.tid() == 0 ? name : name + "/" + thread.tid());
        ofThread.add(row.stack(), activity, row.nanos());
        if (row.activity() == Activity.RUNNING) {
            ofThread.nanos += row.nanos();
            addFunctions(row);
        } else {
            ofThread.count += row.activity().isBlocked() ? row.count() : 0;
            ofThread.otherNanos += row.activity().isBlocked() ? 0 : row.nanos();
            addWait(row, activity);
        }
        row.cause()
                .syscall()
                .or(() -> syscallIn(row.stack()))
                .map(tables.getOrDefault(Overview.Table.SYSCALLS, Map.of())::get)
                .ifPresent(sum -> sum.add(row.stack(), activity, row.nanos()));
    }

    private static Optional<String> syscallIn(Stack stack) {
        return stack.kernelFrames().stream()
                .map(frame -> SYSCALL.matcher(frame.label()))
                .filter(Matcher::matches)
                .map(found -> found.group(1))
                .reduce((_, outer) -> outer);
    }

    /** A function's own time is that in which it was innermost, in user code or in the kernel below it. */
    private void addFunctions(ThreadProfile.Row row) {
        List<String> functions =
                row.stack().frames().stream().map(Frame::label).distinct().toList();
        for (String function : functions) {
            Sum sum = sum(Overview.Table.FUNCTIONS, function);
            sum.otherNanos += row.nanos();
            sum.add(row.stack(), "running", row.nanos());
            if (function.equals(functions.getFirst())) {
                sum.count += row.count();
                sum.nanos += row.nanos();
            }
        }
    }

    private void addWait(ThreadProfile.Row row, String activity) {
        if (names.waitsForWork(row)) {
            return;
        }
        Sum sum = sum(Overview.Table.WAITS, names.wait(row));
        sum.add(row.stack(), activity, row.nanos());
        sum.count += row.activity() == row.cause().state() ? row.count() : 0;
        sum.nanos += row.activity().isBlocked() ? row.nanos() : 0;
        sum.otherNanos += row.activity().isBlocked() ? 0 : row.nanos();
    }
}
