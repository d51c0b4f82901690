package dev.dowse.output.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.dowse.event.Event;
import dev.dowse.event.Finding;
import dev.dowse.event.Origin;
import dev.dowse.event.SourceLine;
import dev.dowse.event.Stack;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.Totals;
import dev.dowse.event.Value;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.JsonBuffer;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One JSON object on each line, from "start" to "totals". */
public final class JsonSink implements EventSink {
    private static final int SCHEMA = 1;
    private static final int WRITE_AT = 1 << 16;

    private final OutputStream stream;
    /** Holds whole lines, so that they do not tear when the target writes to the same place. */
    private final JsonBuffer lines = new JsonBuffer(2 * WRITE_AT);

    private final JsonGenerator json;
    private final JsonValues values;
    private final JsonStacks stacks = new JsonStacks();

    private final JsonProfiles profiles;
    private final JsonSummaries summaries;

    public JsonSink(OutputStream stream, boolean hasHistograms) throws IOException {

        this.stream = stream;
        this.json = new JsonFactory().setRootValueSeparator(null).createGenerator(lines);
        this.values = new JsonValues(json);
        this.profiles = new JsonProfiles(json, values, stacks);
        this.summaries = new JsonSummaries(json, values, stacks, hasHistograms);
    }

    @Override
    public void start(Start start) throws IOException {
        begin("start");
        json.writeNumberField("schema", SCHEMA);
        json.writeNumberField("time_ns", start.timeNanos());
        json.writeStringField("wall_time", start.wallTime().toString());
        if (start.samplePeriodNanos() > 0) {
            json.writeBooleanField("sampled", true);
            json.writeNumberField("syscall_period_ns", start.samplePeriodNanos());
        }
        endLine();
    }

    @Override
    public void span(SpanView span) throws IOException {
        begin(span.isPending() ? "pending" : span.kind().category.label());
        thread(span.timeNanos(), span.pid(), span.tid(), span.comm(), span.cpu());
        goroutine(span.goroutine());
        values.label("name", span.name());
        Label object = span.object();
        if (object != null) {
            values.label("object", object);
        }
        if (span.line().isPresent()) {
            SourceLine line = span.line().get();
            json.writeStringField("file", line.file());
            json.writeNumberField("line", line.line());
            values.optional("function", line.function());
        }
        if (span.depth() >= 0) {
            json.writeNumberField("depth", span.depth());
        }
        if (span.hasArguments()) {
            json.writeObjectFieldStart("args");
            span.arguments(values);
            json.writeEndObject();
        }
        if (!span.isPending() && span.kind() != SpanView.Kind.PROBE) {
            ending(span);
        }
        values.writeDescriptors();
        context(span.context());
        stack(span.stack());
        endLine();
    }

    private void stack(@Nullable Stack stack) throws IOException {
        if (stack != null) {
            stacks.write(stack, json);
        }
    }

    private void ending(SpanView span) throws IOException {
        String unfinished = span.unfinished();
        if (unfinished != null) {
            json.writeStringField("unfinished", unfinished);
            return;
        }
        json.writeFieldName("ret");
        SpanView.Failure failure = span.failure();
        if (failure == null) {
            span.result(values);
        } else {
            json.writeNumber(-1);
            values.label("errno", failure.name());
        }
        if (span.durationNanos() != SpanView.UNKNOWN) {
            json.writeNumberField("duration_ns", span.durationNanos());
        }
        if (span.overheadNanos() > 0) {
            json.writeNumberField("overhead_ns", span.overheadNanos());
        }
    }

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.Stall stall -> {
                write(stall);
                for (ThreadProfile.Row row : stall.time().rows()) {
                    begin("stall_part");
                    json.writeNumberField("time_ns", stall.origin().timeNanos());
                    profiles.writeThread(stall.time());
                    profiles.writeRow(row);
                    endLine();
                }
            }
            case Event.Described described -> write(described);
            case Event.Profile profile -> profile(profile);
            case Event.Report report -> {
                for (Finding finding : report.findings()) {
                    write(finding);
                }
            }
            case Event.Lost lost -> {
                begin("lost");
                json.writeStringField("reason", lost.reason());
                values.optional("count", lost.count());
                endLine();
            }
            case Event.Summary summary -> {
                for (SummaryRow row : summary.rows()) {
                    // Adding up the lines of kind "summary" must count each event once.
                    begin(summary.whole() ? "summary" : "interval");
                    summaries.writeRow(summary, row);
                    endLine();
                }
            }
            case Event.Span _, Event.Notice _ -> throw new IllegalArgumentException("no JSON for " + event);
        }
    }

    private void write(Event.Described event) throws IOException {
        Origin origin = event.origin();
        begin(event.type().label());
        thread(origin);
        fields(event.fields());
        if (event instanceof Event.Waiting waits) {
            profiles.writeWait(waits.cause());
        }
        place(origin);
        endLine();
    }

    private void write(Finding finding) throws IOException {
        Origin origin = finding.origin().orElse(null);
        begin(finding.kind());
        if (origin != null) {
            thread(origin);
        }
        fields(finding.fields());
        if (origin != null) {
            place(origin);
        }
        for (Map.Entry<String, Stack> stack : finding.stacks().entrySet()) {
            stacks.write(stack.getKey(), stack.getValue(), json);
        }
        endLine();
    }

    private void thread(Origin origin) throws IOException {
        thread(origin.timeNanos(), origin.pid(), origin.tid(), new Label(origin.comm()), origin.cpu());
        goroutine(origin.goroutine().orElse(0));
        context(origin.context().orElse(null));
    }

    private void fields(Value.Struct all) throws IOException {
        for (Map.Entry<String, Value> field : all.fields().entrySet()) {
            values.write(field.getKey(), field.getValue());
        }
    }

    private void place(Origin origin) throws IOException {
        values.optional("inside", origin.inside());
        values.optional("title", origin.processTitle());
        stack(origin.stack().orElse(null));
    }

    private void profile(Event.Profile profile) throws IOException {
        for (ThreadProfile thread : profile.threads()) {
            begin("thread");
            profiles.writeThread(thread);
            profiles.writeTimes(thread, profile);
            endLine();
            for (ThreadProfile.Row row : thread.rows()) {
                begin("profile");
                profiles.writeThread(thread);
                profiles.writeRow(row);
                endLine();
            }
        }
    }

    @Override
    public void end(Totals totals) throws IOException {
        begin("totals");
        json.writeNumberField("delivered", totals.delivered());
        json.writeNumberField("lost", totals.lost());
        if (totals.gaps() > 0) {
            json.writeNumberField("gaps", totals.gaps());
        }
        endLine();
        flush();
    }

    @Override
    public void flush() throws IOException {
        json.flush();
        lines.writeTo(stream);
        lines.reset();
        stream.flush();
    }

    private void begin(String kind) throws IOException {
        json.writeStartObject();
        json.writeStringField("kind", kind);
    }

    private void context(Value.@Nullable Struct fields) throws IOException {
        if (fields != null) {
            values.write("context", fields);
        }
    }

    private void thread(long time, int pid, int tid, Label comm, int cpu) throws IOException {
        json.writeNumberField("time_ns", time);
        json.writeNumberField("pid", pid);
        json.writeNumberField("tid", tid);
        values.label("comm", comm);
        json.writeNumberField("cpu", cpu);
    }

    private void goroutine(long id) throws IOException {
        if (id != 0) {
            json.writeNumberField("goroutine", id);
        }
    }

    private void endLine() throws IOException {
        json.writeEndObject();
        json.writeRaw('\n');
        if (lines.size() >= WRITE_AT) {
            flush();
        }
    }
}
