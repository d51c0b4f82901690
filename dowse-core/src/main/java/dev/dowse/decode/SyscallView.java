package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.Errors;
import dev.dowse.decode.syscall.ExecutedProgram;
import dev.dowse.decode.syscall.Invocation;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** A syscall, with the chunks of its record and of any spill before it. */
final class SyscallView extends RecordView implements Invocation.Surroundings {
    private final Chunks chunks = new Chunks();
    private final Invocation call;
    private @Nullable BlockedThread blocked;
    private boolean spillLost;

    SyscallView(int stringLimit) {
        call = new Invocation(chunks, this, stringLimit);
    }

    void point(ByteBuffer data, int at, int length, ThreadState thread) {
        pointAt(data, at, length, thread);
        chunks.clear();
        ByteBuffer spill = thread.spill;
        spillLost = has(Abi.SPAN_SPILLED) && (spill.limit() == 0 || spill.getLong(Abi.Span.START) != timeNanos());
        if (has(Abi.SPAN_SPILLED) && !spillLost) {
            chunks.add(spill, Abi.Span.BYTES, spill.limit());
        }
        int start = at + Abi.Span.BYTES;
        chunks.add(data, start, isPending() ? start + data.getChar(at + Abi.Span.DATA_SIZE) : at + length);
        call.load(data, at);
        blocked = isPending() && has(Abi.SPAN_EARLY)
                ? new BlockedThread(tid(), data.getInt(at + Abi.Span.ID), call)
                : null;
    }

    /** Updates the thread's state. Call it for every record that is not pending, shown or not. */
    void done() {
        thread.learnDescriptors(chunks);
        thread.spill = Chunks.NO_DATA;
        thread.executed = null;
    }

    Invocation call() {
        return call;
    }

    @Override
    public Kind kind() {
        return Kind.SYSCALL;
    }

    @Override
    public Label name() {
        return call.signature().name();
    }

    @Override
    public @Nullable Label object() {
        return null;
    }

    @Override
    public void arguments(ValueSink sink) {
        call.writeArguments(sink);
    }

    @Override
    public @Nullable Failure failure() {
        int error = call.error();
        return error == 0 ? null : Errors.of(error);
    }

    @Override
    public void result(ValueSink sink) {
        call.writeResult(sink);
    }

    @Override
    public @Nullable Label descriptor(int number) {
        if (blocked != null) {
            return blocked.descriptor(number);
        }
        boolean wasNeverDescribed = has(Abi.SPAN_EARLY) && outcome() != Abi.OUTCOME_RETURNED;
        return spillLost || wasNeverDescribed ? null : thread.descriptor(number);
    }

    @Override
    public void fetch(long address, int size, Chunks into) {
        if (blocked != null) {
            blocked.fetch(address, size, into);
        }
    }

    @Override
    public @Nullable ExecutedProgram executed() {
        // What an exec whose own record was filtered out or lost left here is not this call's.
        return call.signature().executes() && call.succeeded() ? thread.executed : null;
    }

    @Override
    public String whyMissing() {
        return spillLost
                ? "lost with a full buffer"
                : has(Abi.SPAN_EARLY | Abi.SPAN_UNSEEN) ? "entry not seen" : "not captured";
    }
}
