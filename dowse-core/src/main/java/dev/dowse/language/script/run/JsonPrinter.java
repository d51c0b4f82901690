package dev.dowse.language.script.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.io.JsonStringEncoder;
import dev.dowse.event.stream.JsonBuffer;
import dev.dowse.language.script.model.Aggregation;
import dev.dowse.language.script.model.ScriptMap;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** bpftrace's JSON, with its spacing, which a generator would not keep. */
final class JsonPrinter implements Printer {
    private static String line(String type, String data) {
        return "{\"type\": \"" + type + "\", \"data\": " + data + "}\n";
    }

    /** Bytes that are not UTF-8 become U+FFFD. */
    private static String quoted(String bytes) {
        JsonBuffer text = new JsonBuffer(bytes.length());
        text.writeBytes(JsonStringEncoder.getInstance().quoteAsUTF8(new String(bytes.getBytes(ISO_8859_1), UTF_8)));
        return '"' + new String(text.toByteArray(), ISO_8859_1) + '"';
    }

    /** It is escaped as it is quoted. */
    @Override
    public String tamed(String bytes) {
        return bytes;
    }

    private static String json(Datum value) {
        return switch (value) {
            case Datum.Whole whole -> whole.text();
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
    public String text(String function, String text) {
        return line(function, quoted(text));
    }

    @Override
    public String joined(String text) {
        return text("join", text);
    }

    @Override
    public String value(Datum value) {
        return line("value", json(value));
    }

    /** Without bpftrace's blank lines, which are not JSON. */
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
    public String map(ScriptMap map, List<Row> rows, long divisor) {
        if (rows.isEmpty()) {
            return "";
        }
        String contents = map.keys().isEmpty()
                ? valueOf(map, rows.getFirst(), divisor)
                : rows.stream()
                        .map(row -> quoted(row.key.stream().map(Datum::asKey).collect(Collectors.joining(","))) + ": "
                                + valueOf(map, row, divisor))
                        .collect(Collectors.joining(", ", "{", "}"));
        String type =
                switch (map.aggregation()) {
                    case Aggregation.Histogram _ -> "hist";
                    case Aggregation.Simple.AVG, Aggregation.Simple.STATS -> "stats";
                    default -> "map";
                };
        return line(type, "{" + quoted(map.name()) + ": " + contents + "}");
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
