package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.event.SourceLine;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import dev.dowse.language.expr.Shape;
import dev.dowse.plan.Probe;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A call, a hit or a return. */
final class ProbeView extends RecordView {
    private final KnownProbes probes;
    private final Items items = new Items();
    private boolean isCopy;

    ProbeView(KnownProbes probes) {
        this.probes = probes;
    }

    void point(ByteBuffer data, int at, int length, ThreadState thread) {
        pointAt(data, at, length, thread);
        end = at + Math.min(length, Abi.Span.BYTES + data.getChar(at + Abi.Span.DATA_SIZE));
        items.point(data, at + Abi.Span.BYTES, end);
    }

    @Override
    public ProbeView opening() {
        if (isCopy) {
            return this;
        }
        ProbeView copy = new ProbeView(probes);
        copy.point(ByteBuffer.wrap(Arrays.copyOfRange(data.array(), at, end)).order(data.order()), 0, end - at, thread);
        copy.isCopy = true;
        copy.fiber = fiber;
        copy.placed(depth, Part.OPENING);
        return copy;
    }

    private Probe probe() {
        return probes.get(data.getInt(at + Abi.Span.ID));
    }

    /** Whether the decoder is to keep no state for the thread of this kernel probe's hit. */
    boolean isPassing() {
        return probe().kind().isInKernel() && has(Abi.SPAN_PASSING);
    }

    long frame() {
        return data.getLong(at + Abi.Span.ARGS + Abi.Call.FRAME);
    }

    long goroutineAddress() {
        return data.getLong(at + Abi.Span.ARGS + Abi.Call.GOROUTINE);
    }

    boolean isSameCall(ProbeView other) {
        return probe().index() == other.probe().index() && timeNanos() == other.timeNanos() && frame() == other.frame();
    }

    @Override
    public Kind kind() {
        int type = data.get(at + Abi.Header.TYPE);
        return type == Abi.RECORD_CALL ? Kind.CALL : type == Abi.RECORD_HIT ? Kind.PROBE : Kind.RETURN;
    }

    @Override
    public Label name() {
        return probe().name();
    }

    @Override
    public boolean isNamed() {
        return probes.isNamed(data.getInt(at + Abi.Span.ID));
    }

    @Override
    public Label object() {
        return probe().object();
    }

    @Override
    public Optional<SourceLine> line() {
        return probe().line();
    }

    @Override
    public boolean hasArguments() {
        return kind() != Kind.RETURN || !probe().evaluation().values().isEmpty();
    }

    @Override
    public void arguments(ValueSink sink) {
        items.writeAll(probe().evaluation().values(), sink);
    }

    @Override
    public @Nullable Failure failure() {
        return null;
    }

    @Override
    public boolean hasResult() {
        return !(probe().evaluation().result().shape() instanceof Shape.Nothing);
    }

    @Override
    public void result(ValueSink sink) {
        items.write(probe().evaluation().result(), sink);
    }

    @Override
    public long overheadNanos() {
        return durationNanos() == UNKNOWN ? 0 : data.getLong(at + Abi.Span.ARGS + Abi.Call.COST);
    }
}
