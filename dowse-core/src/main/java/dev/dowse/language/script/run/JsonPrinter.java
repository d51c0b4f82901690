package dev.dowse.language.script.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.google.protobuf.ByteString;
import dev.dowse.event.stream.JsonBuffer;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.linux.sys.ByteStrings;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** bpftrace's JSON, with its spacing, which a generator would not keep. */
final class JsonPrinter implements Printer {
    private static String line(String type, String data) {
        return "{\"type\": \"" + type + "\", \"data\": " + data + "}\n";
    }

    private static String quoted(String plain) {
        JsonBuffer text = new JsonBuffer(plain.length());
        text.writeBytes(JsonStringEncoder.getInstance().quoteAsUTF8(plain));
        return '"' + new String(text.toByteArray(), UTF_8) + '"';
    }

    /** Quotes bytes as a JSON string. Bytes that are not UTF-8 become U+FFFD. */
    private static String quoted(ByteString bytes) {
        return quoted(bytes.toStringUtf8());
    }

    /** Leaves the text as it is, since it is escaped when it is quoted. */
    @Override
    public ByteString tamed(ByteString bytes) {
        return bytes;
    }

    private static String json(Datum value) {
        return switch (value) {
            case Datum.Whole whole -> whole.isTruth() ? whole.text().toStringUtf8() : whole.digits();
            case Datum.Bytes(ByteString bytes) ->
                IntStream.range(0, bytes.size())
                        .mapToObj(i -> Integer.toString(Byte.toUnsignedInt(bytes.byteAt(i))))
                        .collect(Collectors.joining(",", "[", "]"));
            case Datum.Fields(SequencedMap<String, Datum> fields) ->
                fields.entrySet().stream()
                        .map(field -> quoted(field.getKey()) + ": " + json(field.getValue()))
                        .collect(Collectors.joining(", ", "{", "}"));
            case Datum.Unavailable _ -> "null";
            case Datum.Sequence(List<Datum> items, boolean _) ->
                items.stream().map(JsonPrinter::json).collect(Collectors.joining(",", "[", "]"));
            case Datum.Text text -> quoted(text.text());
        };
    }

    @Override
    public String attached(int probes) {
        return "{\"type\": \"attached_probes\", \"count\": " + probes + ", \"data\": {\"probes\": " + probes + "}}\n";
    }

    @Override
    public ByteString text(String function, ByteString text) {
        return ByteString.copyFromUtf8(line(function, quoted(text)));
    }

    @Override
    public ByteString joined(ByteString text) {
        return text("join", text);
    }

    @Override
    public ByteString value(Datum value) {
        return ByteString.copyFromUtf8(line("value", json(value)));
    }

    @Override
    public Optional<String> report(String function, ScriptText.Position place, String text) {
        return Optional.of("{\"type\": \"" + function + "\", \"msg\": " + quoted(text) + ", \"filename\": "
                + quoted(place.name()) + ", \"line\": " + place.line() + ", \"col\": " + place.column() + "}\n");
    }

    /** Leaves out bpftrace's blank lines, which are not JSON. */
    @Override
    public String ended() {
        return "";
    }

    @Override
    public String lost(long events) {
        return line("lost_events", "{\"events\": " + events + "}");
    }

    @Override
    public String gap(String reason) {
        return line("gap", "{\"reason\": " + quoted(reason) + "}");
    }

    @Override
    public String error(ScriptError error) {
        return line(
                "lost",
                "{\"cause\": " + quoted(error.cause().name().toLowerCase(Locale.ROOT))
                        + error.map().map(name -> ", \"map\": " + quoted(name)).orElse("")
                        + ", \"count\": " + error.count() + "}");
    }

    @Override
    public ByteString map(ScriptMap map, List<Row> rows, long divisor) {
        if (rows.isEmpty()) {
            return ByteString.EMPTY;
        }
        String contents = map.keys().isEmpty()
                ? valueOf(map, rows.getFirst(), divisor)
                : rows.stream()
                        .map(row ->
                                quoted(ByteStrings.join(",", row.key.stream().map(Datum::tight))) + ": "
                                        + valueOf(map, row, divisor))
                        .collect(Collectors.joining(", ", "{", "}"));
        String type =
                switch (map.aggregation()) {
                    case Aggregation.Histogram _ -> "hist";
                    case Aggregation.Series _ -> "tseries";
                    case Aggregation.Simple.AVG, Aggregation.Simple.STATS -> "stats";
                    default -> "map";
                };
        return ByteString.copyFromUtf8(line(type, "{" + quoted(map.name()) + ": " + contents + "}"));
    }

    private static String valueOf(ScriptMap map, Row row, long divisor) {
        if (map.aggregation() instanceof Aggregation.Histogram histogram) {
            return Printer.bucketsOf(row)
                    .mapToObj(bucket -> "{" + (bucket == 0 ? "" : "\"min\": " + histogram.least(bucket) + ", ")
                            + (bucket == histogram.last() ? "" : "\"max\": " + (histogram.start(bucket + 1) - 1) + ", ")
                            + "\"count\": "
                            + row.buckets.getOrDefault(bucket, 0L)
                                    / (histogram instanceof Aggregation.Linear ? 1 : divisor)
                            + "}")
                    .collect(Collectors.joining(", ", "[", "]"));
        }
        if (map.aggregation() instanceof Aggregation.Series series) {
            DateTimeFormatter form = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSSSSS", Locale.ROOT)
                    .withZone(ZoneId.systemDefault());
            return row.series(series).entrySet().stream()
                    .map(point -> "{\"interval_start\":\"" + form.format(point.getKey()) + "\",\"value\":"
                            + json(point.getValue()) + "}")
                    .collect(Collectors.joining(",", "[", "]"));
        }
        return json(row.value(divisor));
    }
}
