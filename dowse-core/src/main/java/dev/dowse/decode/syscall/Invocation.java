package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.decode.wire.Descriptions;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/** One syscall as it was captured, for the types to read. It is reused for the next. */
public final class Invocation {
    private static final int EINTR = 4;
    private static final int EFAULT = 14;
    private static final int ERESTARTSYS = 512;
    private static final int ERESTART_RESTARTBLOCK = 516;
    private static final int MSG_TRUNC = 0x20;
    private static final int MSG_ERRQUEUE = 0x2000;

    /** What is known beyond the record itself. */
    public interface Surroundings {
        /** What a descriptor that the record does not describe refers to. */
        @Nullable
        Label descriptor(int number);

        /** Adds a chunk of memory that the record lacks, if there is a way to get it. */
        void fetch(long address, int size, Chunks into);

        /** The program that this call started. */
        @Nullable
        ExecutedProgram executed();

        /** Why memory that should be in the record is not. */
        String whyMissing();
    }

    private final Chunks chunks;
    private final Surroundings surroundings;
    private final int stringLimit;
    private final long[] arguments = new long[Abi.ARGUMENTS];
    private final StringBuilder text = new StringBuilder();
    private Signature signature = SyscallTable.get().signature(0);
    private boolean returned;
    private long result;

    public Invocation(Chunks chunks, Surroundings surroundings, int stringLimit) {
        this.chunks = chunks;
        this.surroundings = surroundings;
        this.stringLimit = stringLimit;
    }

    /** Takes the number, arguments and result of the span at {@code at}. */
    public void load(ByteBuffer data, int at) {
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] = data.getLong(at + Abi.Span.ARGS + i * Long.BYTES);
        }
        boolean compat = (data.get(at + Abi.Span.FLAGS) & Abi.SPAN_COMPAT) != 0;
        signature = SyscallTable.get()
                .signature(data.getInt(at + Abi.Span.ID), compat)
                .variantFor(this);
        returned = data.get(at + Abi.Span.OUTCOME) == Abi.OUTCOME_RETURNED;
        result = data.getLong(at + Abi.Span.RESULT);
    }

    public Signature signature() {
        return signature;
    }

    public void writeArguments(ValueSink out) {
        for (Signature.Parameter parameter : signature.parameters()) {
            out.field(parameter.name());
            parameter.type().write(arguments[parameter.index()], this, out);
        }
    }

    public void writeResult(ValueSink out) {
        signature.result().write(result, this, out);
    }

    /** The call's error number; zero unless it failed. */
    public int error() {
        return returned && result < 0 && result >= -Abi.MAX_ERRNO && signature.canFail() ? (int) -result : 0;
    }

    public long argument(int index) {
        return arguments[index];
    }

    public boolean succeeded() {
        return returned && error() == 0;
    }

    boolean wasInterrupted() {
        return error() == EINTR || (error() >= ERESTARTSYS && error() <= ERESTART_RESTARTBLOCK);
    }

    /**
     * Whether the call threw its data away. With MSG_TRUNC, TCP counts the data and copies none. Other sockets only
     * give the whole length.
     */
    boolean hasDiscarded() {
        for (Signature.Parameter parameter : signature.parameters()) {
            if (parameter.type() == Vectors.FLAGS
                    && (arguments[parameter.index()] & (MSG_TRUNC | MSG_ERRQUEUE)) == MSG_TRUNC) {
                Label socket = describe((int) arguments[0], false);
                return socket == null
                        || socket.text().startsWith("TCP")
                        || socket.text().startsWith("MPTCP");
            }
        }
        return false;
    }

    long result() {
        return result;
    }

    int stringLimit() {
        return stringLimit;
    }

    /** A shared buffer for building text, emptied for each use. */
    StringBuilder text() {
        text.setLength(0);
        return text;
    }

    @Nullable
    ExecutedProgram executed() {
        return surroundings.executed();
    }

    /** A count, worked out as the BPF programs do; -1 if it could not be read. */
    long operand(int which, boolean onExit) {
        if (which < Abi.OPERAND_POINTEE) {
            return which == Abi.OPERAND_ONE
                    ? 1
                    : (which == Abi.OPERAND_RESULT ? result : arguments[which]) & 0xffffffffL;
        }
        Chunks found = find(arguments[which - Abi.OPERAND_POINTEE], Integer.BYTES, onExit);
        return found == null || found.size() < Integer.BYTES
                ? -1
                : Integer.toUnsignedLong(found.data().getInt(found.offset()));
    }

    /** The memory at an address, up to {@code size} bytes. If there is none, it writes why and returns null. */
    @Nullable
    Chunks read(long address, int size, boolean output, ValueSink out) {
        Chunks found = find(address, size, output);
        if (found == null) {
            explainAbsence(address, out);
        }
        return found;
    }

    /** An input of at least {@code size} bytes, or null. */
    @Nullable
    Chunks peek(long address, int size) {
        Chunks found = find(address, size, false);
        return found != null && found.size() >= size ? found : null;
    }

    private @Nullable Chunks find(long address, int size, boolean output) {
        if (output) {
            return has(address, Abi.CHUNK_EXIT) ? chunks : null;
        }
        surroundings.fetch(address, size, chunks);
        return has(address, Abi.CHUNK_ENTRY) || has(address, Abi.CHUNK_RETRY) ? chunks : null;
    }

    private boolean has(long address, int kind) {
        return chunks.find(address, kind) && chunks.isReadable();
    }

    void explainAbsence(long address, ValueSink out) {
        boolean tried = chunks.find(address, Abi.CHUNK_ENTRY) || chunks.find(address, Abi.CHUNK_EXIT);
        String why = !tried ? surroundings.whyMissing() : error() == EFAULT ? "bad address" : "not in memory";
        out.unavailable(why + ": 0x" + Long.toHexString(address));
    }

    @Nullable
    Label describe(int number, boolean isNew) {
        if (chunks.find(number, isNew ? Abi.CHUNK_NEW_DESCRIPTOR : Abi.CHUNK_DESCRIPTOR)) {
            return Descriptions.name(chunks);
        }
        return isNew ? null : surroundings.descriptor(number);
    }

    /** Whether one of the arguments is exactly this path. */
    boolean hasPath(Label path) {
        for (Signature.Parameter parameter : signature.parameters()) {
            if (parameter.type() == Strings.PATH && path.text().equals(string(parameter.index()))) {
                return true;
            }
        }
        return false;
    }

    @Nullable
    String string(int index) {
        Chunks found = find(arguments[index], Abi.MAX_PATH, false);
        if (found == null) {
            ExecutedProgram executed = executed();
            return executed == null
                    ? null
                    : Label.ofBytes(executed.filename(), 0, executed.filename().length)
                            .text();
        }
        return Chunks.label(found.data(), found.offset(), found.size()).text();
    }
}
