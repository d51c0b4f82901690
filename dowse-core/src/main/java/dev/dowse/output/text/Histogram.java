package dev.dowse.output.text;

import dev.dowse.event.SummaryRow;
import dev.dowse.wording.Durations;
import java.util.List;
import java.util.Locale;

/** Draws how a summary row's durations are spread. */
final class Histogram {
    private static final int WIDTH = 40;

    private Histogram() {}

    static void write(List<SummaryRow.Bucket> buckets, TextBuffer out) {
        long most = buckets.stream().mapToLong(SummaryRow.Bucket::count).max().orElse(1);
        for (SummaryRow.Bucket bucket : buckets) {
            out.ascii(String.format(
                    Locale.ROOT,
                    "    %8s to %-8s %10d |%-" + WIDTH + "s|\n",
                    Durations.format(bucket.fromNanos()),
                    Durations.format(bucket.toNanos()),
                    bucket.count(),
                    "#".repeat((int) Math.ceilDiv(bucket.count() * WIDTH, most))));
        }
    }
}
