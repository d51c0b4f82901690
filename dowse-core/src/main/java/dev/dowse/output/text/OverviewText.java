package dev.dowse.output.text;

import dev.dowse.event.Overview;
import dev.dowse.wording.Durations;
import java.util.List;
import java.util.Locale;

/** Lays out the first rows of each of an overview's tables. */
record OverviewText(TextOptions options, TextBuffer out) {
    private static final int USUAL_ROWS = 5;
    private static final String LINE = "%n  %8s  %9s  %9s  %s";

    void write(Overview overview, long began) {
        out.ascii(String.format(
                Locale.ROOT,
                "%.1f s to %.1f s:",
                (overview.startNanos() - began) / 1e9,
                (overview.endNanos() - began) / 1e9));
        overview.tables().forEach((table, rows) -> {
            List<String> columns = table.columns();
            out.style(TextBuffer.Style.NAME)
                    .ascii(LINE.formatted(columns.get(0), columns.get(1), columns.get(2), table.label()))
                    .plain();
            for (Overview.Row row : rows.subList(
                    0, Math.min(rows.size(), options.wholeStacks() > 0 ? options.wholeStacks() : USUAL_ROWS))) {
                out.ascii(LINE.formatted(
                                row.count(), Durations.orDash(row.nanos()), Durations.orDash(row.otherNanos()), ""))
                        .text(row.name());
            }
        });
        out.put('\n');
    }
}
