package dev.dowse.language.script.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.dowse.event.stream.Utf8;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.linux.sys.ByteStrings;
import java.io.ByteArrayOutputStream;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Prints in bpftrace's text format. */
final class TextPrinter implements Printer {
    private static final HexFormat ESCAPES = HexFormat.of().withPrefix("\\x");
    private static final int BAR = 52;
    private static final int UNIT_BITS = 10;

    @Override
    public ByteString tamed(ByteString bytes) {
        byte[] data = bytes.toByteArray();
        ByteArrayOutputStream text = new ByteArrayOutputStream(data.length);
        for (int at = 0, length; at < data.length; at += length) {
            length = Math.max(1, Utf8.characterLength(data, at, data.length));
            if (length > 1 ? Utf8.isVisible(data, at, length) : isHarmless(data[at])) {
                text.write(data, at, length);
            } else {
                text.writeBytes((data[at] == '\n' ? "\\n" : ESCAPES.formatHex(data, at, at + length)).getBytes(UTF_8));
            }
        }
        return ByteString.copyFrom(text.toByteArray());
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
    public ByteString text(String function, ByteString text) {
        return text;
    }

    @Override
    public ByteString joined(ByteString text) {
        return ByteStrings.concat(text, "\n");
    }

    @Override
    public ByteString value(Datum value) {
        return joined(value.text());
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
    public ByteString map(ScriptMap map, List<Row> rows, long divisor) {
        Stream<ByteString> lines = rows.stream()
                .map(row -> ByteStrings.concat(map.name(), keyOf(row), ": ", valueOf(map, row, divisor), "\n"));
        boolean isAverage =
                map.aggregation() == Aggregation.Simple.AVG || map.aggregation() == Aggregation.Simple.STATS;
        return ByteStrings.concat(ByteStrings.join("", lines), rows.isEmpty() ? "\n" : "", isAverage ? "\n" : "");
    }

    private static ByteString keyOf(Row row) {
        return row.key.isEmpty()
                ? ByteString.EMPTY
                : ByteStrings.concat(
                        "[", ByteStrings.join(", ", row.key.stream().map(Datum::asKey)), "]");
    }

    private static ByteString valueOf(ScriptMap map, Row row, long divisor) {
        if (map.aggregation() instanceof Aggregation.Histogram histogram) {
            return ByteString.copyFromUtf8(bars(histogram, row, histogram instanceof Aggregation.Linear ? 1 : divisor));
        }
        return map.aggregation() == Aggregation.Simple.STATS
                ? ByteStrings.concat(
                        "count ",
                        row.count(),
                        ", average ",
                        row.value(1).text(),
                        ", total ",
                        row.total().text())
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
