package dev.dowse.output.text;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.LeakReport;
import dev.dowse.event.Stack;
import dev.dowse.event.profile.Provenance;
import dev.dowse.wording.Durations;
import dev.dowse.wording.Setting;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;

/** Lays out the largest leaks of memory, and then those of descriptors. */
record LeakText(TextOptions options, TextBuffer out, StackLines stacks) {
    private static final int USUAL_ROWS = 8;
    private static final int INTERVAL_ROWS = 3;

    void write(LeakReport report) {
        String when = (report.isLast() ? " in " : " so far, after ")
                + Durations.format(report.endNanos() - report.startNanos());
        Map<Boolean, List<LeakReport.Leak>> parts = report.leaks().stream()
                .collect(Collectors.partitioningBy(leak -> leak.resource().isMemory()));
        List<LeakReport.Leak> memory = requireNonNull(parts.get(true));
        List<LeakReport.Leak> descriptors = requireNonNull(parts.get(false));
        String about = report.isEstimate() ? "about " : "";
        heading(
                memory.isEmpty()
                        ? "No memory was taken and not freed" + when
                        : "Not freed" + when + ": " + about + Counts.bytes(sizeOf(memory)));
        write(report, memory);
        out.put('\n');
        heading(
                descriptors.isEmpty()
                        ? "No descriptor was got and not closed"
                        : "Not closed: " + Counts.of(sizeOf(descriptors), "descriptor"));
        write(report, descriptors);
        if (report.doubted() > 0) {
            out.ascii("\n" + report.doubted()
                    + " more are not judged: they were taken before a loss, which may hide their release");
        }
        out.ascii(report.isLast() ? "" : "\n");
    }

    private void heading(String text) {
        out.style(TextBuffer.Style.NAME).ascii(text).plain();
    }

    private static long sizeOf(List<LeakReport.Leak> leaks) {
        return leaks.stream().mapToLong(LeakReport.Leak::size).sum();
    }

    private void write(LeakReport report, List<LeakReport.Leak> leaks) {
        boolean isWhole = options.wholeStacks() > 0;
        int shown =
                Math.min(leaks.size(), isWhole ? options.wholeStacks() : report.isLast() ? USUAL_ROWS : INTERVAL_ROWS);
        for (LeakReport.Leak leak : leaks.subList(0, shown)) {
            out.ascii("\n  " + Counts.padded(amount(leak, leak.size()), 8) + "  ")
                    .text(describe(leak));
            ShortStacks.writeCallers(leak.stack(), isWhole, out, stacks);
            if (!leak.names().isEmpty()) {
                out.ascii("\n            ").text(names(leak));
            }
        }
        if (shown < leaks.size()) {
            List<LeakReport.Leak> rest = leaks.subList(shown, leaks.size());
            out.ascii("\n  " + Counts.padded(amount(rest.getFirst(), sizeOf(rest)), 8) + "  at "
                    + Counts.of(rest.size(), "more stack") + ", which " + Setting.TOP_STACKS + " shows");
        }
    }

    private static String amount(LeakReport.Leak leak, long size) {
        return leak.resource().isMemory() ? Counts.bytes(size) : Long.toString(size);
    }

    private static String describe(LeakReport.Leak leak) {
        Stack stack = leak.stack();
        String place = ShortStacks.ownPlace(stack, " ")
                .orElseGet(() -> "<" + stack.cut().orElse("") + ">");
        String through = Provenance.ownFrameIn(stack.frames())
                .filter(own -> own > 0)
                .map(own -> " by " + stack.frames().get(own - 1).label())
                .orElse("");
        String ages = Durations.format(leak.oldestNanos());
        double growth = Math.abs(leak.growth());
        String rate = leak.resource().isMemory()
                ? Counts.bytes(Math.round(growth))
                : String.format(Locale.ROOT, growth < 10 ? "%.1f" : "%.0f", growth);
        return place + ": " + Counts.of(leak.count(), leak.resource().label()) + through + ", "
                + (leak.count() == 1 ? ages : Durations.format(leak.newestNanos()) + " to " + ages) + " old"
                + (leak.count() == 1
                        ? ""
                        : growth == 0 ? ", steady" : ", " + (leak.growth() < 0 ? "-" : "+") + rate + "/s");
    }

    private static String names(LeakReport.Leak leak) {
        long named = leak.names().values().stream().mapToLong(Long::longValue).sum();
        return leak.names().entrySet().stream()
                .map(name -> name.getKey() + (name.getValue() > 1 ? " (" + name.getValue() + ")" : ""))
                .collect(Collectors.joining(", ", "", named < leak.count() ? ", ..." : ""));
    }
}
