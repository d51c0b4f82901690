package dev.dowse.output.text;

import dev.dowse.event.Event;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.Value;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.wording.Durations;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** Lays out a summary. On a terminal it is kept to one screen; the rows left out are added up in one line. */
final class SummaryTable {
    private static final List<String> HEADINGS =
            List.of("name", "count", "errors", "total", "min", "mean", "p50", "p99", "max");
    private static final int SUM_COLUMN = 1;
    private static final int ERRORS_NAMED = 3;
    private static final int WIDEST_REQUEST = 120;

    /** The probes' cost is named if it is at least one part in this many. */
    private static final int NOTABLE_SHARE = 5;

    /** From this many calls that breakpoints have timed, the table names the cheaper way. */
    private static final int MANY_CALLS = 1000;

    private final Event.Summary summary;
    private final long began;
    private final int maxRows;
    private final boolean hasHistograms;
    private final boolean hasSums;

    SummaryTable(Event.Summary summary, long began, int maxRows, boolean hasHistograms) {
        this.hasHistograms = hasHistograms;
        this.hasSums = summary.rows().stream().anyMatch(row -> row.sum().isPresent());
        this.summary = summary;
        this.began = began;
        this.maxRows = maxRows;
    }

    void writeTo(TextBuffer out, StackLines stacks) {
        String span = summary.whole()
                ? Durations.format(summary.endNanos() - summary.startNanos())
                : String.format(
                        Locale.ROOT,
                        "%.1f s to %.1f s",
                        (summary.startNanos() - began) / 1e9,
                        (summary.endNanos() - began) / 1e9);
        out.ascii("\nSummary of " + span + (summary.rows().isEmpty() ? ": no events\n" : ":\n"));

        // Owners come in the order of their longest rows.
        Map<Optional<SummaryRow.Owner>, List<SummaryRow>> groups = new LinkedHashMap<>();
        List<SummaryRow> shown = summary.rows().subList(0, rowsThatFit());
        shown.forEach(row ->
                groups.computeIfAbsent(row.owner(), owner -> new ArrayList<>()).add(row));

        List<String> headings = new ArrayList<>(HEADINGS);
        if (hasSums) {
            headings.add(SUM_COLUMN, "sum");
        }
        int[] widths = headings.stream().mapToInt(String::length).toArray();
        for (SummaryRow row : shown) {
            List<String> cells = cells(row);
            Arrays.setAll(widths, i -> Math.max(widths[i], cells.get(i).length()));
        }
        if (!shown.isEmpty()) {
            out.style(TextBuffer.Style.NAME)
                    .text(line(headings, widths))
                    .plain()
                    .put('\n');
        }
        groups.forEach((owner, rows) -> {
            owner.ifPresent(who -> out.style(TextBuffer.Style.NOTE)
                    .text(who.comm() + "/" + who.id())
                    .plain()
                    .put('\n'));
            for (SummaryRow row : rows) {
                out.text(line(cells(row), widths) + errors(row) + overhead(row));
                row.caller().ifPresent(caller -> stacks.write(caller.stack(), out));
                out.put('\n');
                row.times().filter(times -> hasHistograms).ifPresent(times -> Histogram.write(times.histogram(), out));
            }
        });
        rest(summary.rows().subList(shown.size(), summary.rows().size()), out);
        long trapped = summary.rows().stream()
                .filter(row -> row.times().filter(times -> times.overhead() > 0).isPresent())
                .mapToLong(SummaryRow::count)
                .sum();
        if (summary.whole() && trapped >= MANY_CALLS) {
            out.ascii("  each of these calls trapped into the kernel; in C, C++ and Rust, what " + Setting.PATCH
                    + " can serve costs far less\n");
        }
    }

    /** How many rows fit: at least one, however deep its stack is. */
    private int rowsThatFit() {
        long lines = 0;
        int rows = 0;
        for (SummaryRow row : summary.rows()) {
            lines += 1
                    + row.caller()
                            .map(caller -> caller.stack().frames().size()
                                    + caller.stack().kernelFrames().size())
                            .orElse(0);
            if (lines > maxRows && rows > 0) {
                break;
            }
            rows++;
        }
        return rows;
    }

    private static void rest(List<SummaryRow> rows, TextBuffer out) {
        if (rows.isEmpty()) {
            return;
        }
        long count = rows.stream().mapToLong(SummaryRow::count).sum();
        long errors = rows.stream().mapToLong(SummaryRow::errorCount).sum();
        long nanos = rows.stream()
                .flatMap(row -> row.times().stream())
                .mapToLong(SummaryRow.Times::total)
                .sum();
        out.ascii("  and " + rows.size() + " more rows: count " + count + ", errors " + errors + ", total "
                + Durations.format(nanos) + " (" + Setting.ALL_ROWS + " gets them all)\n");
    }

    private List<String> cells(SummaryRow row) {
        String object =
                row.object().map(path -> new Label(path).shortName() + ":").orElse("");
        // The name is escaped here so that its width is that of what is shown.
        TextBuffer name = new TextBuffer(false).text(object + nameOf(row));
        List<String> cells = new ArrayList<>(List.of(
                name + row.group().map(SummaryTable::group).orElse(""),
                Long.toString(row.count()),
                Long.toString(row.errorCount())));
        row.times()
                .ifPresentOrElse(
                        t -> LongStream.of(t.total(), t.min(), t.mean(), t.p50(), t.p99(), t.max())
                                .forEach(nanos -> cells.add(Durations.format(nanos))),
                        () -> cells.addAll(Collections.nCopies(HEADINGS.size() - cells.size(), "-")));
        if (hasSums) {
            cells.add(
                    SUM_COLUMN, row.sum().isPresent() ? Long.toString(row.sum().getAsLong()) : "-");
        }
        return cells;
    }

    /** A long statement loses its middle, where its columns are, so that it does not push every row's numbers away. */
    private static String nameOf(SummaryRow row) {
        String name = row.label();
        return row.requests().isEmpty() || name.codePointCount(0, name.length()) <= WIDEST_REQUEST
                ? name
                : name.substring(0, name.offsetByCodePoints(0, WIDEST_REQUEST / 3)) + " ... "
                        + name.substring(name.offsetByCodePoints(name.length(), -WIDEST_REQUEST / 2));
    }

    private static String group(Value.Struct values) {
        if (values.fields().isEmpty()) {
            return " (other values)";
        }
        TextBuffer text = new TextBuffer(false);
        TextValues writer = new TextValues(text);
        values.fields().forEach((name, value) -> {
            writer.field(new Label(name));
            ValueBuilder.replay(value, writer);
        });
        return "(" + text + ")";
    }

    private static String overhead(SummaryRow row) {
        return row.times()
                .filter(times -> times.overhead() > 0 && times.overhead() >= times.total() / NOTABLE_SHARE)
                .map(times -> "  about " + Math.round(10.0 * times.overhead() / times.total()) * 10 + "% is probe cost")
                .orElse("");
    }

    private static String line(List<String> cells, int[] widths) {
        StringBuilder line = new StringBuilder();
        for (int i = 0; i < widths.length; i++) {
            String padding = " ".repeat(widths[i] - cells.get(i).length());
            line.append("  ").append(i == 0 ? cells.get(i) + padding : padding + cells.get(i));
        }
        return line.toString();
    }

    private static String errors(SummaryRow row) {
        if (row.errors().isEmpty()) {
            return "";
        }
        return row.errors().entrySet().stream()
                .limit(ERRORS_NAMED)
                .map(error -> error.getKey() + " " + error.getValue())
                .collect(Collectors.joining(", ", "  ", row.errors().size() > ERRORS_NAMED ? ", ..." : ""));
    }
}
