package dev.dowse.event;

import java.util.ArrayList;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What the target did in one interval: its threads, functions, syscalls, waits and requests, each the heaviest first. */
public record Overview(long startNanos, long endNanos, Map<Table, List<Row>> tables) implements Event.Report {
    public Overview {
        tables = Collections.unmodifiableMap(new EnumMap<>(tables));
    }

    /** The tables of an overview, each with what its rows' two times are. */
    public enum Table {
        THREADS("thread", "waits", "running", "runnable"),
        FUNCTIONS("function", "samples", "self", "total"),
        SYSCALLS("syscall", "count", "total", "max"),
        WAITS("wait", "count", "blocked", "runnable"),
        REQUESTS("request", "count", "total", "max");

        private final String label;
        private final String count;
        private final String first;
        private final String second;

        Table(String label, String count, String first, String second) {
            this.label = label;
            this.count = count;
            this.first = first;
            this.second = second;
        }

        /** What one row is of. */
        public String label() {
            return label;
        }

        /** The headings of a row's count and of its two times. */
        public List<String> columns() {
            return List.of(count, first, second);
        }
    }

    /**
     * One thread, function, syscall, wait or route.
     *
     * @param nanos the first of its {@linkplain Table#columns times}
     * @param stacks the heaviest first. A syscall has those at which it waited or was sampled.
     */
    public record Row(String name, long count, long nanos, long otherNanos, List<Share> stacks) {
        public Row {
            stacks = List.copyOf(stacks);
        }
    }

    /** The time that a row has at one stack. {@code activity} says how it was spent, such as {@code running}. */
    public record Share(Stack stack, String activity, long nanos) {}

    public List<Row> rows(Table table) {
        return tables.getOrDefault(table, List.of());
    }

    @Override
    public List<Finding> findings() {
        List<Finding> findings = new ArrayList<>();
        tables.forEach((table, rows) -> rows.forEach(row -> {
            List<String> columns = table.columns();
            Fields fields = new Fields()
                    .with("name", Optional.of(row.name()))
                    .with(columns.get(0), row.count())
                    .with(columns.get(1) + "_ns", row.nanos())
                    .with(columns.get(2) + "_ns", row.otherNanos())
                    .with("from_ns", startNanos)
                    .with("to_ns", endNanos);
            findings.add(Finding.of("top_" + table.label(), fields));
        }));
        return findings;
    }

    @Override
    public FlameGraph flameGraph() {
        return new FlameGraph(
                "threads' time",
                FlameGraph.Unit.NANOSECONDS,
                rows(Table.THREADS).stream()
                        .flatMap(row -> row.stacks().stream()
                                .map(share -> new FlameGraph.Tower(
                                        row.name(),
                                        share.stack(),
                                        List.of("[" + share.activity() + "]"),
                                        share.nanos())))
                        .toList());
    }
}
