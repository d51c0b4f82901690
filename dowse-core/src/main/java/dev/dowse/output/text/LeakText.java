package dev.dowse.output.text;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Frame;
import dev.dowse.event.LeakReport;
import dev.dowse.event.Stack;
import dev.dowse.event.profile.Provenance;
import dev.dowse.wording.Durations;
import dev.dowse.wording.Setting;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Lays out the largest leaks of memory, and then those of descriptors. */
record LeakText(TextOptions options, TextBuffer out, StackLines stacks) {
    private static final int USUAL_ROWS = 8;
    private static final int INDENT = 14;
    private static final int INTERVAL_ROWS = 3;

    /** Programs give their own wrappers such names as xmalloc, ztrycalloc_usable, g_malloc0 and PyMem_Realloc. */
    private static final Predicate<String> WRAPS_ALLOCATOR = Pattern.compile(
                    "([a-z]*|g_|_?Py\\w+_(Raw)?)(?i:malloc|calloc|realloc)(0|_\\w+)?")
            .asMatchPredicate();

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
                        ? "No descriptor was left open"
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

    /** Merges the leaks whose stacks differ only within a library, or in their callers' lines. */
    private static List<LeakReport.Leak> merged(List<LeakReport.Leak> leaks) {
        Map<Object, LeakReport.Leak> alike = new LinkedHashMap<>();
        for (LeakReport.Leak leak : leaks) {
            List<Frame> frames = withoutAllocator(leak).frames();
            List<String> callers = frames.stream()
                    .skip(Provenance.ownFrameIn(frames).orElse(0))
                    .map(Frame::label)
                    .toList();
            alike.merge(List.of(leak.resource(), placeOf(leak), calleeOf(leak), callers), leak, LeakText::sum);
        }
        return alike.values().stream()
                .sorted(Comparator.comparingLong(leak -> -leak.size()))
                .toList();
    }

    private static LeakReport.Leak sum(LeakReport.Leak one, LeakReport.Leak other) {
        return new LeakReport.Leak(
                one.resource(),
                one.stack(),
                one.count() + other.count(),
                one.bytes() + other.bytes(),
                Math.max(one.oldestNanos(), other.oldestNanos()),
                Math.min(one.newestNanos(), other.newestNanos()),
                one.growth() + other.growth(),
                one.names());
    }

    private void write(LeakReport report, List<LeakReport.Leak> all) {
        boolean isWhole = options.wholeStacks() > 0;
        List<LeakReport.Leak> leaks = isWhole ? all : merged(all);
        int shown =
                Math.min(leaks.size(), isWhole ? options.wholeStacks() : report.isLast() ? USUAL_ROWS : INTERVAL_ROWS);
        for (LeakReport.Leak leak : leaks.subList(0, shown)) {
            out.ascii("\n  " + Counts.padded(amount(leak, leak.size()), 8) + "  ")
                    .text(describe(leak, report.isEstimate()));
            ShortStacks.writeCallers(isWhole ? leak.stack() : withoutAllocator(leak), isWhole, INDENT, out, stacks);
            if (!leak.names().isEmpty()) {
                out.ascii("\n" + " ".repeat(INDENT)).text(names(leak));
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

    /** A block's stack starts in its allocator, which would pass for the program's own code unless it is the C library's. */
    private static Stack withoutAllocator(LeakReport.Leak leak) {
        Stack stack = leak.stack();
        int skipped = 0;
        while (leak.resource() == LeakReport.Resource.BLOCK
                && skipped < stack.frames().size() - 1
                && (skipped == 0
                        || WRAPS_ALLOCATOR.test(stack.frames().get(skipped).label()))) {
            skipped++;
        }
        return new Stack(stack.frames().subList(skipped, stack.frames().size()), stack.cut(), List.of());
    }

    private static String placeOf(LeakReport.Leak leak) {
        return ShortStacks.ownPlace(withoutAllocator(leak), " ")
                .orElseGet(() -> "<" + leak.stack().cut().orElse("") + ">");
    }

    /** Names the function that the own frame has called. */
    private static String calleeOf(LeakReport.Leak leak) {
        List<Frame> all = leak.stack().frames();
        List<Frame> outer = withoutAllocator(leak).frames();
        int own = all.size() - outer.size() + Provenance.ownFrameIn(outer).orElse(0);
        return own > 0 && own < all.size() ? " by " + all.get(own - 1).label() : "";
    }

    private static String describe(LeakReport.Leak leak, boolean isSampled) {
        String ages = Durations.format(leak.oldestNanos());
        double growth = Math.abs(leak.growth());
        String rate = leak.resource().isMemory()
                ? Counts.bytes(Math.round(growth))
                : String.format(Locale.ROOT, growth < 10 ? "%.1f" : "%.0f", growth);
        return placeOf(leak) + (isSampled && leak.resource() == LeakReport.Resource.BLOCK ? ": about " : ": ")
                + Counts.of(leak.count(), leak.resource().label()) + calleeOf(leak) + ", "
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
