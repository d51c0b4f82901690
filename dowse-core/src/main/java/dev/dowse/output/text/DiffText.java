package dev.dowse.output.text;

import dev.dowse.event.Diff;
import dev.dowse.wording.Durations;
import dev.dowse.wording.Setting;
import java.util.Locale;

/** Lays out the largest changes between two recordings. */
record DiffText(TextOptions options, TextBuffer out) {
    private static final int USUAL_ROWS = 20;
    private static final String LINE = "\n  %9s  %-6s  %8s  %8s  %19s  %-8s  ";

    void write(Diff diff) {
        out.ascii("From " + Durations.format(diff.oldLengthNanos()) + " to " + Durations.format(diff.newLengthNanos()));
        String scale = String.format(Locale.ROOT, "%.2f", diff.scale());
        out.ascii(scale.equals("1.00") ? ":" : ", with the old figures multiplied by " + scale + " to compare:");
        if (diff.changes().isEmpty()) {
            out.ascii(" nothing has changed");
            return;
        }
        out.style(TextBuffer.Style.NAME)
                .ascii(LINE.formatted("change", "", "old", "new", "count", "of") + "name")
                .plain();
        int shown = Math.min(diff.changes().size(), options.wholeStacks() > 0 ? options.wholeStacks() : USUAL_ROWS);
        for (Diff.Change change : diff.changes().subList(0, shown)) {
            out.ascii(LINE.formatted(
                            change.nanos() == 0
                                    ? "-"
                                    : (change.nanos() < 0 ? "-" : "+") + Durations.format(Math.abs(change.nanos())),
                            change.trend().label(),
                            Durations.orDash(change.oldNanos()),
                            Durations.orDash(change.newNanos()),
                            change.of() == Diff.Of.FUNCTION ? "" : change.oldCount() + " -> " + change.newCount(),
                            change.of().label()))
                    .text(change.name());
        }
        if (shown < diff.changes().size()) {
            out.ascii(
                    "\n  and " + (diff.changes().size() - shown) + " smaller, which " + Setting.TOP_STACKS + " shows");
        }
    }
}
