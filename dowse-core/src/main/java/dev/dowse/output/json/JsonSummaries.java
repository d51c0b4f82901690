package dev.dowse.output.json;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.dowse.event.Event;
import dev.dowse.event.SummaryRow;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Writes the fields of a summary's rows. */
record JsonSummaries(JsonGenerator json, JsonValues values, JsonStacks stacks, boolean hasHistograms) {
    void writeRow(Event.Summary summary, SummaryRow row) throws IOException {
        json.writeStringField("name", row.name());
        values.optional("object", row.object());
        values.optional("protocol", row.requests().map(SummaryRow.Requests::protocol));
        values.optional("role", row.requests().map(some -> some.role().label()));
        if (row.owner().isPresent()) {
            SummaryRow.Owner owner = row.owner().get();
            json.writeNumberField(owner.isThread() ? "tid" : "pid", owner.id());
        }
        values.optional(
                "comm",
                row.caller().map(SummaryRow.Caller::comm).or(() -> row.owner().map(SummaryRow.Owner::comm)));
        if (row.group().isPresent()) {
            values.write("by", row.group().get());
        }
        json.writeNumberField("count", row.count());
        values.optional("sum", row.sum());
        json.writeNumberField("errors", row.errorCount());
        json.writeObjectFieldStart("errnos");
        for (Map.Entry<String, Long> error : row.errors().entrySet()) {
            json.writeNumberField(error.getKey(), error.getValue());
        }
        json.writeEndObject();
        json.writeNumberField(
                "total_ns", row.times().map(SummaryRow.Times::total).orElse(0L));
        if (row.times().isPresent()) {
            SummaryRow.Times times = row.times().get();
            json.writeNumberField("min_ns", times.min());
            json.writeNumberField("mean_ns", times.mean());
            json.writeNumberField("p50_ns", times.p50());
            json.writeNumberField("p99_ns", times.p99());
            json.writeNumberField("max_ns", times.max());
            if (times.overhead() > 0) {
                json.writeNumberField("overhead_ns", times.overhead());
            }
            if (hasHistograms) {
                histogram(times.histogram());
            }
        }
        json.writeNumberField("from_ns", summary.startNanos());
        json.writeNumberField("to_ns", summary.endNanos());
        if (row.caller().isPresent()) {
            stacks.write(row.caller().get().stack(), json);
        }
    }

    private void histogram(List<SummaryRow.Bucket> buckets) throws IOException {
        json.writeArrayFieldStart("histogram");
        for (SummaryRow.Bucket bucket : buckets) {
            json.writeStartObject();
            json.writeNumberField("from_ns", bucket.fromNanos());
            json.writeNumberField("to_ns", bucket.toNanos());
            json.writeNumberField("count", bucket.count());
            json.writeEndObject();
        }
        json.writeEndArray();
    }
}
