package dev.dowse.output.text;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.LockReport;
import dev.dowse.event.Stack;
import dev.dowse.output.text.TextBuffer.Style;
import dev.dowse.wording.Durations;
import dev.dowse.wording.Setting;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Lays out the contended locks: for each, who held it and who waited. */
record LockText(TextOptions options, TextBuffer out, StackLines stacks) {
    private static final int USUAL_LOCKS = 5;
    private static final int INDENT = 10;
    private static final int USUAL_STACKS = 3;

    /** Unless whole stacks are wanted, what has less than this part of its lock's time, or of the first's, is left out. */
    private static final int SLIGHT_PART = 50;

    void write(LockReport report) {
        String length = Durations.format(report.endNanos() - report.startNanos());
        List<LockReport.Lock> locks = report.locks();
        if (locks.isEmpty()) {
            out.ascii("No thread waited for a lock in " + length + ".");
            return;
        }
        int shown = (int) locks.stream()
                .filter(lock -> counts(lock.totalNanos(), locks.getFirst()))
                .limit(isWhole() ? options.wholeStacks() : USUAL_LOCKS)
                .count();
        locks.subList(0, shown).forEach(this::write);
        out.ascii(Counts.of(locks.size(), "contended lock") + " in " + length);
        if (shown < locks.size()) {
            long rest = locks.stream()
                    .skip(shown)
                    .mapToLong(LockReport.Lock::totalNanos)
                    .sum();
            out.text("; the other " + (locks.size() - shown) + " took " + Durations.format(rest) + ", and "
                    + Setting.TOP_STACKS + " shows them");
        }
    }

    private boolean isWhole() {
        return options.wholeStacks() > 0;
    }

    private void write(LockReport.Lock lock) {
        out.style(Style.NAME).text(lock.name()).plain();
        out.ascii(
                lock.name().equals(lock.kind())
                        ? ""
                        : " (" + lock.kind() + (lock.addresses() > 1 ? ", at " + lock.addresses() + " addresses" : "")
                                + ")");
        out.ascii(": " + Durations.format(lock.totalNanos()) + " in " + Counts.of(lock.count(), "wait"));
        out.ascii(
                lock.maxNanos() == 0 || lock.count() == 1 ? "" : ", the longest " + Durations.format(lock.maxNanos()));
        Map<Boolean, List<LockReport.Holder>> byKnown = lock.holders().stream()
                .filter(holder -> holder.equals(lock.holders().getFirst()) || counts(holder.nanos(), lock))
                .collect(Collectors.partitioningBy(holder -> holder.evidence().namesHolder()));
        Stream.concat(
                        requireNonNull(byKnown.get(true)).stream().limit(most()),
                        requireNonNull(byKnown.get(false)).stream())
                .forEach(holder -> write(
                        lock,
                        holder.nanos(),
                        describe(holder),
                        holder.evidence().namesHolder() ? holder.stack() : null));
        lock.waiters().stream()
                .filter(some -> some.equals(lock.waiters().getFirst()) || counts(some.nanos(), lock))
                .limit(most())
                .forEach(some -> write(
                        lock,
                        some.nanos(),
                        "waited for" + in(some.stack()) + ", " + Counts.of(some.count(), "time"),
                        some.stack()));
        out.ascii("\n\n");
    }

    private int most() {
        return Math.max(USUAL_STACKS, options.wholeStacks());
    }

    private boolean counts(long nanos, LockReport.Lock lock) {
        return isWhole() || nanos >= lock.totalNanos() / SLIGHT_PART;
    }

    private static String in(Stack stack) {
        return ShortStacks.ownPlace(stack, " ").map(place -> " in " + place).orElse("");
    }

    private static String describe(LockReport.Holder holder) {
        String who = holder.thread().orElse("");
        String where = holder.activity()
                .map(activity -> in(holder.stack()) + ", " + activity)
                .orElseGet(() -> holder.stack().frames().isEmpty()
                        ? ", whose stack was not taken"
                        : ", released" + in(holder.stack()));
        return switch (holder.evidence()) {
            case RELEASED, SAMPLED -> "held by " + who + where;
            case STILL_HELD -> "still held by " + who + where;
            case LAST_READER -> "held by readers or a writer, last by " + who + where;
            case HANDING_OVER -> "being handed over to a waiter that had been woken";
            case UNKNOWN -> "holder not known";
        };
    }

    private void write(LockReport.Lock lock, long nanos, String text, @Nullable Stack stack) {
        out.ascii("\n  " + Counts.percent(nanos, lock.totalNanos()) + "  ").text(text);
        if (stack != null) {
            ShortStacks.writeCallers(stack, isWhole(), INDENT, out, stacks);
        }
    }
}
