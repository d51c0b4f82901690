package dev.dowse.language.script.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import dev.dowse.event.stream.Utf8;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.linux.sys.ByteStrings;
import java.io.ByteArrayOutputStream;
import java.util.HexFormat;
import java.util.List;

/** Prints in bpftrace's text format. */
final class TextPrinter implements Printer {
    private static final HexFormat ESCAPES = HexFormat.of().withPrefix("\\x");

    @Override
    public ByteString tamed(ByteString bytes) {
        byte[] data = bytes.toByteArray();
        int plain = 0;
        while (plain < data.length && data[plain] >= ' ' && data[plain] <= '~') {
            plain++;
        }
        return plain == data.length ? bytes : escaped(data);
    }

    private static ByteString escaped(byte[] data) {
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
        return "Attached " + probes + (probes == 1 ? " probe" : " probes") + "\n";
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
        return ByteStrings.join(
                "",
                rows.stream()
                        .map(row -> ByteStrings.concat(map.name(), keyOf(row), ":", valueOf(map, row, divisor), "\n")));
    }

    private static ByteString keyOf(Row row) {
        return row.key.isEmpty()
                ? ByteString.EMPTY
                : ByteStrings.concat(
                        "[", ByteStrings.join(", ", row.key.stream().map(Datum::text)), "]");
    }

    private static ByteString valueOf(ScriptMap map, Row row, long divisor) {
        return switch (map.aggregation()) {
            case Aggregation.Histogram histogram ->
                ByteStrings.concat(
                        "\n", Charts.bars(histogram, row, histogram instanceof Aggregation.Linear ? 1 : divisor));
            case Aggregation.Series series -> ByteStrings.concat("\n", Charts.points(series, row.series(series)));
            default -> ByteStrings.concat(" ", row.value(divisor).text());
        };
    }
}
