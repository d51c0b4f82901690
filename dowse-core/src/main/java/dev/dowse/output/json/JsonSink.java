package dev.dowse.output.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import dev.dowse.event.Event;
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
        begin(
                span.isPending()
                        ? "pending"
                        : switch (span.kind()) {
                            case SYSCALL -> "syscall";
                            case CALL -> "call";
                            case PROBE -> "probe";
                            case RETURN -> "return";
                        });
        thread(span.timeNanos(), span.pid(), span.tid(), span.comm(), span.cpu());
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
            case Event.Fork fork -> {
                begin("fork", fork.origin());
                json.writeNumberField("child", fork.child());
            }
            case Event.Exec exec -> {
                begin("exec", exec.origin());
                values.write("filename", exec.filename());
                values.write("argv", exec.argv());
            }
            case Event.Signal signal -> {
                begin("signal", signal.origin());
                json.writeStringField("name", signal.name());
                values.write("info", signal.info());
            }
            case Event.Exit exit -> exit(exit);
            case Event.Fault fault -> fault(fault);
            case Event.OffCpu wait -> {
                begin("offcpu", wait.origin());
                profiles.writeWaits(wait.cause(), wait.durationNanos(), wait.runnableNanos());
                place(wait.origin());
            }
            case Event.ShortWaits waits -> {
                begin("short_waits", waits.origin());
                json.writeNumberField("count", waits.count());
                profiles.writeWaits(waits.cause(), waits.durationNanos(), waits.runnableNanos());
                place(waits.origin());
            }
            case Event.Sample sample -> running("sample", sample.origin(), sample.cpuNanos());
            case Event.Unsampled rest -> running("unsampled", rest.origin(), rest.cpuNanos());
            case Event.Profile profile -> {
                profile(profile);
                return;
            }
            case Event.Lost lost -> {
                begin("lost");
                json.writeStringField("reason", lost.reason());
                values.optional("count", lost.count());
            }
            case Event.Summary summary -> {
                for (SummaryRow row : summary.rows()) {
                    // Adding up the lines of kind "summary" must count each event once.
                    begin(summary.whole() ? "summary" : "interval");
                    summaries.writeRow(summary, row);
                    endLine();
                }
                return;
            }
            default -> throw new IllegalArgumentException("no JSON for " + event);
        }
        endLine();
    }

    private void running(String kind, Origin origin, long nanos) throws IOException {
        begin(kind, origin);
        json.writeNumberField("cpu_ns", nanos);
        place(origin);
    }

    private void place(Origin origin) throws IOException {
        values.optional("inside", origin.inside());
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

    private void exit(Event.Exit exit) throws IOException {
        begin("exit", exit.origin());
        if (exit.code().isPresent()) {
            json.writeNumberField("code", exit.code().getAsInt());
        } else {
            values.optional("signal", exit.signal());
            json.writeBooleanField("core_dumped", exit.coreDumped());
        }
        json.writeNumberField("cpu_ns", exit.cpuNanos());
    }

    private void fault(Event.Fault fault) throws IOException {
        begin("fault", fault.origin());
        json.writeStringField("name", fault.major() ? "major" : "minor");
        json.writeBooleanField("in_kernel", fault.inKernel());
        values.write("address", new Value.Pointer(fault.address().address()));
        values.optional("mapping", fault.address().mapping());
        values.optional("offset", fault.address().offset());
        values.write("ip", new Value.Pointer(fault.instruction().address()));
        values.optional("object", fault.instruction().mapping());
        values.optional("object_offset", fault.instruction().offset());
        values.optional("function", fault.instruction().function());
        stack(fault.origin().stack().orElse(null));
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

    private void begin(String kind, Origin origin) throws IOException {
        begin(kind);
        thread(origin.timeNanos(), origin.pid(), origin.tid(), new Label(origin.comm()), origin.cpu());
        context(origin.context().orElse(null));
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

    private void endLine() throws IOException {
        json.writeEndObject();
        json.writeRaw('\n');
        if (lines.size() >= WRITE_AT) {
            flush();
        }
    }
}
