package dev.dowse.output.text;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.dowse.event.Diff;
import dev.dowse.event.Event;
import dev.dowse.event.LeakReport;
import dev.dowse.event.Location;
import dev.dowse.event.LockReport;
import dev.dowse.event.Origin;
import dev.dowse.event.Overview;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadDump;
import dev.dowse.event.Totals;
import dev.dowse.event.Value;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.output.text.TextBuffer.Style;
import dev.dowse.wording.Durations;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One line for each event: milliseconds since the start, duration, thread, and what happened. */
public final class TextSink implements EventSink {
    private static final int WRITE_AT = 1 << 16;
    private static final int MAX_INDENT = 500;
    private static final byte[] NO_DURATION = " (         ): ".getBytes(US_ASCII);
    private static final byte[] AFTER_DURATION = " ms): ".getBytes(US_ASCII);
    private static final byte[] EQUALS = " = ".getBytes(US_ASCII);

    private final OutputStream stream;
    private final TextBuffer out;
    private final TextValues values;
    private final StackLines stacks;
    private final Map<String, Label> shortNames = new HashMap<>();
    private final TextOptions options;
    private long began;

    public TextSink(OutputStream stream, TextOptions options) {
        this.options = options;
        this.stream = stream;
        this.out = new TextBuffer(options.colour());
        this.values = new TextValues(out);
        this.stacks = new StackLines(options.colour());
    }

    @Override
    public void start(Start start) throws IOException {
        began = start.timeNanos();
        if (start.samplePeriodNanos() > 0) {
            out.ascii("dowse: syscalls are sampled: at most one on each CPU every ")
                    .ascii(Durations.format(start.samplePeriodNanos()));
            endLine();
        }
    }

    @Override
    public void span(SpanView span) throws IOException {
        if (span.part() == SpanView.Part.NONE) {
            return;
        }
        if (span.part() == SpanView.Part.OPENING) {
            nesting(span);
            return;
        }
        String unfinished = span.unfinished();
        boolean timed = !span.isPending() && unfinished == null;
        begin(span, timed ? span.durationNanos() : SpanView.UNKNOWN);
        if (span.part() == SpanView.Part.WHOLE && span.hasArguments()) {
            arguments(span);
        }
        if (span.kind() == SpanView.Kind.RETURN) {
            out.ascii(span.hasResult() ? " returned " : " returned");
            if (span.hasResult()) {
                span.result(values.begin());
            }
        } else if (span.kind() != SpanView.Kind.PROBE && (!timed || span.hasResult())) {
            ending(span, unfinished);
        }
        Stack stack = span.stack();
        // The stack of a call that was pending has been shown when the call was announced.
        if (stack != null && (span.isPending() || !span.wasPending() || span.depth() >= 0)) {
            stacks.write(stack, out);
        }
        endLine();
    }

    @Override
    public void nesting(SpanView call) throws IOException {
        begin(call, SpanView.UNKNOWN);
        if (call.part() == SpanView.Part.OPENING) {
            arguments(call);
            out.ascii(" {");
        }
        endLine();
    }

    private void begin(SpanView span, long duration) {
        prefix(span.timeNanos(), duration, span.comm(), span.tid(), span.goroutine());
        context(span.context());
        for (int level = Math.min(span.depth(), MAX_INDENT); level > 0; level--) {
            out.put(' ').put(' ');
        }
        if (span.part() == SpanView.Part.CLOSING) {
            out.put('}').put(' ');
        } else if (span.wasPending() && span.part() == SpanView.Part.WHOLE) {
            out.ascii("... [continued]: ");
        }
        Label object = span.object();
        if (object != null) {
            out.label(shortNames.computeIfAbsent(object.text(), path -> new Label(path).shortName()))
                    .put(':');
        }
        out.style(object == null ? Style.NAME : Style.FUNCTION)
                .label(span.name())
                .plain();
    }

    private void arguments(SpanView span) {
        out.put('(');
        span.arguments(values.begin());
        out.put(')');
    }

    private void ending(SpanView span, @Nullable String unfinished) {
        if (span.isPending()) {
            out.ascii(" ...");
            return;
        }
        out.put(EQUALS);
        SpanView.Failure failure = span.failure();
        if (unfinished != null) {
            out.ascii("? ");
            values.begin().unavailable(unfinished);
        } else if (failure != null) {
            out.style(Style.FAILURE).ascii("-1 ").label(failure.name()).plain();
            out.ascii(" (").label(failure.meaning()).put(')');
        } else {
            span.result(values.begin());
        }
    }

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.Fork fork -> note(fork.origin(), "+++ forked " + fork.child() + " +++");
            case Event.Exit exit -> note(exit.origin(), "+++ " + describe(exit) + " +++");
            case Event.Exec exec -> {
                note(exec.origin(), "+++ executing ");
                ValueBuilder.replay(exec.filename(), values.begin());
                ValueBuilder.replay(exec.argv(), values);
                out.style(Style.NOTE).ascii(" +++").plain();
            }
            case Event.Signal signal -> {
                note(signal.origin(), "--- " + signal.name() + " ");
                ValueBuilder.replay(signal.info(), values.begin());
                out.style(Style.NOTE).ascii(" ---").plain();
            }
            case Event.Fault fault -> fault(fault);
            case Event.OffCpu wait ->
                waits(wait.origin(), "offcpu", wait.cause(), wait.durationNanos(), wait.runnableNanos());
            case Event.ShortWaits waits ->
                waits(
                        waits.origin(),
                        waits.count() + " short waits",
                        waits.cause(),
                        waits.durationNanos(),
                        waits.runnableNanos());
            case Event.Sample sample -> running(sample.origin(), "sample", sample.cpuNanos());
            case Event.Unsampled rest -> running(rest.origin(), "running, not sampled", rest.cpuNanos());
            case Event.Profile profile -> new ProfileTable(options, out, stacks).write(profile);
            case Event.Stall stall -> {
                prefix(stall.origin(), stall.durationNanos());
                out.style(Style.FAILURE)
                        .ascii(stall.isOver() ? "stall" : "stall, not over")
                        .plain();
                new ProfileTable(options, out, stacks).writeStacks(stall.time());
            }
            case Event.Request request -> {
                if (request.isFolded()) {
                    return;
                }
                prefix(request.origin(), request.durationNanos().orElse(SpanView.UNKNOWN));
                new RequestText(out, values, stacks).write(request);
            }
            case Overview overview -> new OverviewText(options, out).write(overview, began);
            case Diff diff -> new DiffText(options, out).write(diff);
            case LeakReport leaks -> new LeakText(options, out, stacks).write(leaks);
            case ThreadDump dump -> new DumpText(out, stacks).write(dump);
            case LockReport locks -> new LockText(options, out, stacks).write(locks);
            case Event.Lost lost -> lost(lost);
            case Event.Summary summary ->
                new SummaryTable(summary, began, options.rows(), options.histograms()).writeTo(out, stacks);
            case Event.Span _, Event.Notice _ -> throw new IllegalArgumentException("no text for " + event);
        }
        endLine();
    }

    private void running(Origin origin, String name, long nanos) {
        prefix(origin, nanos);
        out.style(Style.NAME).ascii(name).plain();
        origin.stack().ifPresent(stack -> stacks.write(stack, out));
    }

    private void waits(Origin origin, String name, Wait cause, long nanos, long runnable) {
        prefix(origin, nanos);
        out.style(Style.NAME)
                .ascii(name)
                .plain()
                .ascii(": ")
                .ascii(cause.state().label());
        cause.label().ifPresent(call -> out.ascii(" in ").text(call));
        cause.waker().ifPresent(waker -> out.ascii(", woken by ").text(waker.label()));
        if (cause.state().isBlocked() && runnable > 0) {
            out.ascii(", then runnable for ").ascii(Durations.format(runnable));
        }
        origin.stack().ifPresent(stack -> stacks.write(stack, out));
        cause.waker()
                .flatMap(Wait.Waker::stack)
                .ifPresent(stack -> stacks.write(stack, out.ascii("\n      woken from:")));
    }

    private static String describe(Event.Exit exit) {
        return exit.signal()
                .map(signal -> "killed by " + signal + (exit.coreDumped() ? " (core dumped)" : ""))
                .orElseGet(() -> "exited with " + exit.code().orElseThrow());
    }

    private void lost(Event.Lost lost) {
        long count = lost.count().orElse(0);
        String what = count == 0 ? "GAP" : "LOST " + count + (count == 1 ? " event" : " events");
        out.style(Style.FAILURE).text("*** " + what + ": " + lost.reason()).plain();
    }

    private void fault(Event.Fault fault) {
        prefix(fault.origin());
        out.style(Style.NAME).ascii(fault.major() ? "majfault" : "minfault").plain();
        Location code = fault.instruction();
        out.ascii(" [").text(code.function().orElseGet(() -> place(code)));
        out.ascii(fault.inKernel() ? ", in the kernel] => " : "] => ");
        out.hex(fault.address().address());
        out.ascii(" in ")
                .text(fault.address().mapping().isPresent() ? place(fault.address()) : "<mapping unavailable>");
        fault.origin().stack().ifPresent(stack -> stacks.write(stack, out));
    }

    private static String place(Location location) {
        return location.offset().isPresent()
                ? location.mapping().orElseThrow() + "+0x"
                        + Long.toHexString(location.offset().getAsLong())
                : location.mapping().orElse("0x" + Long.toHexString(location.address()));
    }

    private void note(Origin origin, String text) {
        prefix(origin);
        out.style(Style.NOTE).ascii(text).plain();
    }

    private void prefix(Origin origin) {
        prefix(origin, SpanView.UNKNOWN);
    }

    private void prefix(Origin origin, long duration) {
        prefix(
                origin.timeNanos(),
                duration,
                new Label(origin.comm()),
                origin.tid(),
                origin.goroutine().orElse(0));
        context(origin.context().orElse(null));
    }

    private void context(Value.@Nullable Struct fields) {
        if (fields != null) {
            ValueBuilder.replay(fields, values.begin());
            out.put(' ');
        }
    }

    private void prefix(long time, long duration, Label comm, int tid, long goroutine) {
        out.style(Style.FAINT).millis(time - began, 10);
        if (duration == SpanView.UNKNOWN) {
            out.put(NO_DURATION);
        } else {
            out.put(' ').put('(').millis(duration, 6).put(AFTER_DURATION);
        }
        out.plain().label(comm).put('/').signed(tid).put(' ');
        if (goroutine != 0) {
            out.ascii("[G").unsigned(goroutine).ascii("] ");
        }
    }

    /** Only whole lines are written, so that they do not tear when the target writes to the same place. */
    private void endLine() throws IOException {
        if (out.put('\n').size() >= WRITE_AT) {
            out.drainTo(stream);
        }
    }

    @Override
    public void flush() throws IOException {
        out.drainTo(stream);
        stream.flush();
    }

    @Override
    public void end(Totals totals) throws IOException {
        out.ascii("dowse: " + totals + "\n");
        flush();
    }
}
