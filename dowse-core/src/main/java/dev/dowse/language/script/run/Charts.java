package dev.dowse.language.script.run;

import dev.dowse.language.script.model.Aggregation;
import java.math.BigInteger;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Draws histograms and time series in text, as bpftrace lays them out. */
final class Charts {
    private static final int WIDTH = 52;
    private static final int UNIT_BITS = 10;
    private static final String UNITS = " KMGTPE";

    private Charts() {}

    static String bars(Aggregation.Histogram histogram, Row row, long divisor) {
        long most = row.buckets.values().stream().max(Long::compare).orElse(1L);
        return Printer.bucketsOf(row)
                .mapToObj(bucket -> {
                    long count = row.buckets.getOrDefault(bucket, 0L);
                    return String.format(
                            Locale.ROOT,
                            "%-16s%8d |%-" + WIDTH + "s|\n",
                            range(histogram, bucket),
                            count / divisor,
                            "@".repeat((int) (count / divisor * WIDTH / Math.max(1, most / divisor))));
                })
                .collect(Collectors.joining());
    }

    private static String range(Aggregation.Histogram histogram, int bucket) {
        if (bucket == 0) {
            return "(..., " + bound(histogram, 1) + ")";
        }
        if (bucket == histogram.last()) {
            return "[" + bound(histogram, bucket) + ", ...)";
        }
        return histogram.start(bucket + 1) - histogram.start(bucket) == 1
                ? "[" + bound(histogram, bucket) + "]"
                : "[" + bound(histogram, bucket) + ", " + bound(histogram, bucket + 1) + ")";
    }

    /** A bound is given in K, M and so on only if the bounds around it can be too. */
    private static String bound(Aggregation.Histogram histogram, int bucket) {
        BigInteger value = histogram.least(bucket);
        int zeros = Math.max(0, value.getLowestSetBit());
        int unit =
                switch (histogram) {
                    case Aggregation.Logarithmic logarithmic -> logarithmic.scale(bucket) / UNIT_BITS;
                    case Aggregation.Linear linear ->
                        linear.step() % (1 << UNIT_BITS) == 0 ? Math.min(2, zeros / UNIT_BITS) : 0;
                };
        return (value.shiftRight(unit * UNIT_BITS) + UNITS.substring(unit, unit + 1)).strip();
    }

    /** Draws a line for each interval, with its value as a point between the least and the greatest. */
    static String points(Aggregation.Series series, NavigableMap<Instant, Datum.Whole> values) {
        if (values.isEmpty()) {
            return "";
        }
        List<BigInteger> sorted = values.values().stream()
                .map(value -> new BigInteger(value.digits()))
                .sorted()
                .toList();
        BigInteger margin = sorted.getFirst().equals(sorted.getLast()) ? BigInteger.ONE : BigInteger.ZERO;
        BigInteger least = sorted.getFirst().subtract(margin);
        BigInteger most = sorted.getLast().add(margin);
        ToIntFunction<BigInteger> column = value -> value.subtract(least)
                .multiply(BigInteger.valueOf(WIDTH))
                .divide(most.subtract(least))
                .intValue();
        int digits = IntStream.of(0, 3, 6, 9)
                .filter(some -> series.intervalNanos() % (long) Math.pow(10, 9 - some) == 0)
                .findFirst()
                .orElseThrow();
        DateTimeFormatter clock = DateTimeFormatter.ofPattern(
                        "HH:mm:ss" + (digits == 0 ? "" : "." + "S".repeat(digits)), Locale.ROOT)
                .withZone(ZoneId.systemDefault());
        String line = "%-" + (clock.format(Instant.EPOCH).length() + 1) + "s%s\n";
        String labels = line.formatted("", least + " ".repeat(WIDTH + 1 - (least + "" + most).length()) + most);
        String rule = "_".repeat(WIDTH - 1);
        StringBuilder text = new StringBuilder(labels)
                .append(line.formatted(
                        "hh:mm:ss" + List.of("", ".ms", ".us", ".ns").get(digits / 3), "|" + rule + "|"));
        for (Instant time = values.firstKey();
                !time.isAfter(values.lastKey());
                time = time.plusNanos(series.intervalNanos())) {
            StringBuilder plot = new StringBuilder("|" + " ".repeat(WIDTH - 1) + "|");
            if (least.signum() < 0 && most.signum() > 0) {
                plot.setCharAt(column.applyAsInt(BigInteger.ZERO), '.');
            }
            Optional<String> value = Optional.ofNullable(values.get(time)).map(Datum.Whole::digits);
            value.ifPresent(number -> plot.setCharAt(column.applyAsInt(new BigInteger(number)), '*'));
            text.append(line.formatted(clock.format(time), plot + " " + value.orElse("-")));
        }
        return text + line.formatted("", "v" + rule + "v") + labels;
    }
}
