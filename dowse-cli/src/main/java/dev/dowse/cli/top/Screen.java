package dev.dowse.cli.top;

import dev.dowse.event.Frame;
import dev.dowse.event.Overview;
import dev.dowse.event.Printable;
import dev.dowse.event.Stack;
import dev.dowse.wording.Durations;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStringBuilder;
import org.jline.utils.AttributedStyle;

/** Lays out the live view's lines. Every name is the target's choice, and goes through {@link Printable}. */
record Screen(ViewState state, String subject, String remark, int width, int height) {
    private static final String LINE = " %9s %10s %10s  %s";
    private static final String KEYS = "Tab table  Enter stacks  s sort  / filter  Space pause  q quit";

    /** The lines that are no rows: the title, the tables' names, the heading and the keys. */
    private static final int OTHER_LINES = 4;

    List<AttributedString> lines() {
        List<AttributedString> lines = new ArrayList<>(List.of(title(), tabs()));
        Overview.Row opened = state.opened;
        lines.addAll(opened == null ? table() : stacks(opened));
        while (lines.size() < height - 1) {
            lines.add(AttributedString.EMPTY);
        }
        lines.add(footer());
        // A line that fills the last column would scroll some terminals.
        return lines.stream()
                .limit(height)
                .map(line -> line.columnSubSequence(0, Math.max(0, width - 1)))
                .toList();
    }

    private static AttributedString styled(String text, AttributedStyle style) {
        return new AttributedString(Printable.of(text), style);
    }

    private AttributedString title() {
        Overview shown = state.shown;
        String text = "dowse top: " + subject;
        if (shown != null) {
            List<Overview.Row> threads = shown.rows(Overview.Table.THREADS);
            long nanos = Math.max(1, shown.endNanos() - shown.startNanos());
            long running = threads.stream().mapToLong(Overview.Row::nanos).sum();
            long syscalls = shown.rows(Overview.Table.SYSCALLS).stream()
                    .mapToLong(Overview.Row::count)
                    .sum();
            text += "; " + threads.size() + (threads.size() == 1 ? " thread, " : " threads, ")
                    + Math.round(100.0 * running / nanos) + "% CPU, " + syscalls + " syscalls in "
                    + Durations.format(nanos);
        }
        return styled((state.isPaused ? "[paused] " : "") + text, AttributedStyle.BOLD);
    }

    private AttributedString tabs() {
        AttributedStringBuilder line = new AttributedStringBuilder();
        for (Overview.Table table : Overview.Table.values()) {
            String name = (List.of(Overview.Table.values()).indexOf(table) + 1) + " " + table.label() + "s";
            line.append(
                    table == state.table
                            ? styled("[" + name + "]", AttributedStyle.INVERSE)
                            : styled(" " + name + " ", AttributedStyle.DEFAULT));
        }
        return line.toAttributedString();
    }

    private List<AttributedString> table() {
        List<String> headings = new ArrayList<>(state.table.columns());
        headings.add(state.table.label());
        headings.set(state.sortColumn, "*" + headings.get(state.sortColumn));
        List<AttributedString> lines =
                new ArrayList<>(List.of(styled(LINE.formatted(headings.toArray()), AttributedStyle.BOLD)));
        List<Overview.Row> rows = state.rows();
        int room = Math.max(1, height - OTHER_LINES);
        int cursor = state.cursorIn(rows);
        for (int index = Math.max(0, cursor - room + 1); index < rows.size() && lines.size() <= room; index++) {
            Overview.Row row = rows.get(index);
            String text = LINE.formatted(
                    row.count(), Durations.orDash(row.nanos()), Durations.orDash(row.otherNanos()), row.name());
            lines.add(styled(text, index == cursor ? AttributedStyle.INVERSE : AttributedStyle.DEFAULT));
        }
        return lines;
    }

    private List<AttributedString> stacks(Overview.Row row) {
        List<AttributedString> all = new ArrayList<>();
        for (Overview.Share share : row.stacks()) {
            all.add(styled(" " + Durations.format(share.nanos()) + ", " + share.activity(), AttributedStyle.BOLD));
            Stack stack = share.stack();
            (stack.frames().isEmpty() ? stack.kernelFrames() : stack.frames())
                    .forEach(frame -> all.add(styled("     " + describe(frame), AttributedStyle.DEFAULT)));
            stack.cut().ifPresent(reason -> all.add(styled("     <cut: " + reason + ">", AttributedStyle.DEFAULT)));
        }
        int room = Math.max(1, height - OTHER_LINES);
        state.scroll = Math.min(state.scroll, Math.max(0, all.size() - room));
        String heading = all.isEmpty()
                ? row.name() + " neither waited nor was sampled in this interval"
                : "Stacks of " + row.name();
        return Stream.concat(
                        Stream.of(styled(heading, AttributedStyle.BOLD)),
                        all.stream().skip(state.scroll).limit(room))
                .toList();
    }

    private static String describe(Frame frame) {
        return frame.label() + frame.source().map(source -> " at " + source).orElse("");
    }

    private AttributedString footer() {
        if (state.isTyping) {
            return styled("filter: " + state.filter + "_", AttributedStyle.DEFAULT);
        }
        String keys = state.opened != null ? "Esc back  Up and Down scroll  q quit" : KEYS;
        return styled(
                (remark.isEmpty() ? "" : remark + "; ")
                        + (state.filter.isEmpty() ? "" : "filter: " + state.filter + "  Esc clears  ")
                        + keys,
                AttributedStyle.DEFAULT.faint());
    }
}
