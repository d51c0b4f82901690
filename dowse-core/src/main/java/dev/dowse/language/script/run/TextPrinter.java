package dev.dowse.language.script.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.event.stream.Utf8;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** bpftrace's text. */
final class TextPrinter implements Printer {
    private static final HexFormat ESCAPES = HexFormat.of().withPrefix("\\x");
    private static final int BAR = 52;
    private static final int UNIT_BITS = 10;

    @Override
    public String tamed(String bytes) {
        byte[] data = bytes.getBytes(ISO_8859_1);
        StringBuilder text = new StringBuilder(data.length);
        for (int at = 0, length; at < data.length; at += length) {
            length = Math.max(1, Utf8.characterLength(data, at, data.length));
            if (length > 1 ? Utf8.isVisible(data, at, length) : isHarmless(data[at])) {
                text.append(bytes, at, at + length);
            } else {
                text.append(data[at] == '\n' ? "\\n" : ESCAPES.formatHex(data, at, at + length));
            }
        }
        return text.toString();
    }

    /** A byte that is no part of a character can still be a control of ISO 8859. */
    private static boolean isHarmless(byte alone) {
        return alone == '\t' || alone == 0 || !Character.isISOControl(alone & 0xff);
    }

    @Override
    public String attached(int probes) {
        return "Attaching " + probes + (probes == 1 ? " probe" : " probes") + "...\n";
    }

    @Override
    public String text(String function, String text) {
        return text;
    }

    @Override
    public String joined(String text) {
        return text + "\n";
    }

    @Override
    public String value(Datum value) {
        return value.text() + "\n";
    }

    @Override
    public String ended() {
        return "\n\n";
    }

    @Override
    public String lost(long events) {
        return "Lost " + events + " events\n";
    }

    @Override
    public String gap(String reason) {
        return "Lost an unknown number of events\n";
    }

    /** A text that is cut is there as far as the script has asked for it. */
    @Override
    public String error(ScriptError error) {
        return error.cause() == ScriptError.Cause.CUT
                ? ""
                : "Lost " + error.things() + error.map().map(" of "::concat).orElse("") + "\n";
    }

    @Override
    public String map(ScriptMap map, List<Row> rows, long divisor) {
        StringBuilder text = new StringBuilder();
        for (Row row : rows) {
            text.append(map.name())
                    .append(
                            row.key.isEmpty()
                                    ? ""
                                    : row.key.stream().map(Datum::asKey).collect(Collectors.joining(", ", "[", "]")))
                    .append(": ")
                    .append(valueOf(map, row, divisor))
                    .append('\n');
        }
        boolean isAverage =
                map.aggregation() == Aggregation.Simple.AVG || map.aggregation() == Aggregation.Simple.STATS;
        return text.append(rows.isEmpty() ? "\n" : "")
                .append(isAverage ? "\n" : "")
                .toString();
    }

    private static String valueOf(ScriptMap map, Row row, long divisor) {
        if (map.aggregation() instanceof Aggregation.Histogram histogram) {
            return bars(histogram, row, histogram instanceof Aggregation.Linear ? 1 : divisor);
        }
        return map.aggregation() == Aggregation.Simple.STATS
                ? "count " + row.count() + ", average " + row.value(1).text() + ", total "
                        + row.total().text()
                : row.value(divisor).text();
    }

    private static String bars(Aggregation.Histogram histogram, Row row, long divisor) {
        long most = row.buckets.values().stream().max(Long::compare).orElse(1L);
        return Printer.bucketsOf(row)
                .mapToObj(bucket -> {
                    long count = row.buckets.getOrDefault(bucket, 0L);
                    return String.format(
                            Locale.ROOT,
                            "%-16s%8d |%-" + BAR + "s|\n",
                            range(histogram, bucket),
                            count / divisor,
                            "@".repeat((int) (count * BAR / most)));
                })
                .collect(Collectors.joining("", "\n", ""));
    }

    private static String range(Aggregation.Histogram histogram, int bucket) {
        if (bucket == 0) {
            return "(..., " + bound(histogram, 1) + ")";
        }
        if (histogram instanceof Aggregation.Logarithmic && bucket <= 2) {
            return "[" + histogram.start(bucket) + "]";
        }
        return "[" + bound(histogram, bucket) + ", "
                + (bucket == histogram.last() ? "..." : bound(histogram, bucket + 1)) + ")";
    }

    private static String bound(Aggregation.Histogram histogram, int bucket) {
        String units = histogram instanceof Aggregation.Linear ? "KM" : "KMGTPE";
        BigInteger value = histogram.least(bucket);
        int unit = 0;
        for (; value.getLowestSetBit() >= UNIT_BITS && unit < units.length(); unit++) {
            value = value.shiftRight(UNIT_BITS);
        }
        return value + (unit == 0 ? "" : units.substring(unit - 1, unit));
    }
}
