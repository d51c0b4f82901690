package dev.dowse.output;

import dev.dowse.event.Event;
import dev.dowse.event.stream.EventSink;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What is missing from a trace and why, for a format that says so once, at the end. */
public final class LossReport {
    private static final int MOST_REASONS = 50;

    private record Cause(String reason, boolean isCounted) {}

    private final Map<Cause, Long> sums = new LinkedHashMap<>();
    private long samplePeriodNanos;

    public void start(EventSink.Start start) {
        samplePeriodNanos = start.samplePeriodNanos();
    }

    public void add(Event.Lost lost) {
        Cause cause = new Cause(lost.reason(), lost.count().isPresent());
        sums.merge(
                sums.size() < MOST_REASONS || sums.containsKey(cause)
                        ? cause
                        : new Cause("other reasons", cause.isCounted()),
                lost.count().orElse(1),
                Long::sum);
    }

    /** The report's lines: one for each reason. */
    public List<String> lines() {
        List<String> lines = new ArrayList<>();
        if (samplePeriodNanos > 0) {
            lines.add("syscalls are sampled: at most one on each CPU every "
                    + BigDecimal.valueOf(samplePeriodNanos, 6)
                            .stripTrailingZeros()
                            .toPlainString() + " ms");
        }
        sums.forEach((cause, sum) -> lines.add(sum
                + (cause.isCounted() ? " event" : " gap")
                + (sum == 1 ? "" : "s")
                + (cause.isCounted() ? " lost: " : " of unknown size: ")
                + cause.reason()));
        return lines;
    }
}
