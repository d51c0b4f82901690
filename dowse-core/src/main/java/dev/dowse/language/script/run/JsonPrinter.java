package dev.dowse.language.script.run;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import com.google.protobuf.ByteString;
import dev.dowse.event.stream.JsonBuffer;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.linux.sys.ByteStrings;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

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
            case Datum.Whole whole -> whole.digits();
            case Datum.Unavailable _ -> "null";
            case Datum.Tuple(List<Datum> items) ->
                items.stream().map(JsonPrinter::json).collect(Collectors.joining(",", "[", "]"));
            default -> quoted(value.text());
        };
    }

    @Override
    public String attached(int probes) {
        return line("attached_probes", "{\"probes\": " + probes + "}");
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
                                quoted(ByteStrings.join(",", row.key.stream().map(Datum::asKey))) + ": "
                                        + valueOf(map, row, divisor))
                        .collect(Collectors.joining(", ", "{", "}"));
        String type =
                switch (map.aggregation()) {
                    case Aggregation.Histogram _ -> "hist";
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
        return map.aggregation() == Aggregation.Simple.STATS
                ? "{\"count\": " + row.count() + ", \"average\": " + json(row.value(1)) + ", \"total\": "
                        + json(row.total()) + "}"
                : json(row.value(divisor));
    }
}
