package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.plan.Probe;
import dev.dowse.stream.Label;
import dev.dowse.stream.ValueSink;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A call, a hit or a return. */
final class ProbeView extends RecordView {
    private final List<Probe> probes;

    ProbeView(List<Probe> probes) {
        this.probes = probes;
    }

    private Probe probe() {
        return probes.get(data.getInt(at + Abi.Span.ID));
    }

    @Override
    public Kind kind() {
        int type = data.getChar(at + Abi.Header.TYPE);
        return type == Abi.RECORD_CALL ? Kind.CALL : type == Abi.RECORD_HIT ? Kind.PROBE : Kind.RETURN;
    }

    @Override
    public Label name() {
        return probe().name();
    }

    @Override
    public Label object() {
        return probe().object();
    }

    @Override
    public void arguments(ValueSink sink) {
        List<Probe.Register> registers = probe().arguments();
        for (int i = 0; i < registers.size(); i++) {
            sink.field(registers.get(i).name());
            sink.register(data.getLong(at + Abi.Span.ARGS + registers.get(i).number() * Long.BYTES));
        }
    }

    @Override
    public @Nullable Failure failure() {
        return null;
    }

    @Override
    public void result(ValueSink sink) {
        sink.register(data.getLong(at + Abi.Span.RESULT));
    }
}
