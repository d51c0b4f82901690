package dev.dowse.language.script.run;

import com.google.protobuf.ByteString;
import dev.dowse.decode.wire.IpAddresses;
import dev.dowse.event.stream.EventSink;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.Timeform;
import dev.dowse.language.script.model.ValueKind;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Reads values by their kinds. */
final class Data {
    /** How far the frames of a stack are indented. */
    static final int IN_KEY = 4;

    static final int IN_VALUE = 8;

    final CodeNames names = new CodeNames();

    private EventSink.Start start = new EventSink.Start(0, Instant.EPOCH, 0);

    private final UnaryOperator<ByteString> taming;

    /** {@code taming} is applied to the text that a target can choose. */
    Data(UnaryOperator<ByteString> taming) {
        this.taming = taming;
    }

    void startedAt(EventSink.Start time) {
        start = time;
    }

    ByteString time(Timeform form, long nanos) {
        return form.show(start.wallTime().plusNanos(nanos - start.timeNanos()).atZone(ZoneId.systemDefault()));
    }

    List<Datum> read(List<ValueKind> kinds, ByteBuffer data, int from, int indent) {
        List<Datum> values = new ArrayList<>(kinds.size());
        int at = from;
        for (ValueKind kind : kinds) {
            values.add(read(kind, data, at, indent));
            at += kind.size();
        }
        return values;
    }

    Datum read(ValueKind kind, ByteBuffer data, int at, int indent) {
        long word = data.getLong(at);
        int rest = at + Long.BYTES;
        return switch (kind) {
            case ValueKind.Whole(Type type) -> new Datum.Whole(word, type.signed(), type instanceof Type.Pointer);
            case ValueKind.Text text -> {
                ByteString bytes = bytes(data, at, lengthAt(data, at, text.limit()));
                yield text.isOwn() ? new Datum.Text(bytes, 0) : foreign(bytes, 0);
            }
            case ValueKind.Buffer(int limit) -> new Datum.Bytes(bytes(data, rest, Math.clamp(word, 0, limit)));
            case ValueKind.Tuple(List<ValueKind> parts) -> new Datum.Tuple(read(parts, data, at, indent));
            case ValueKind.Frames frames -> new Datum.Text(names.stack(word, frames, indent, taming), 0);
            case ValueKind.Symbol(boolean isInUserCode) ->
                isInUserCode
                        ? foreign(ByteString.copyFromUtf8(names.function(data.getLong(rest), word)), data.getLong(rest))
                        : new Datum.Text(names.kernelFunction(word), word);
            case ValueKind.Moment(Timeform form) -> new Datum.Text(time(form, word), word);
            case ValueKind.IpAddress _ -> new Datum.Text(address(word, data, rest), word);
        };
    }

    private Datum foreign(ByteString text, long origin) {
        return new Datum.Text(taming.apply(text), origin);
    }

    private static String address(long family, ByteBuffer data, int at) {
        StringBuilder text = new StringBuilder();
        return family == ValueKind.IpAddress.IPV4
                ? IpAddresses.appendV4(data, at, text).toString()
                : family == ValueKind.IpAddress.IPV6
                        ? IpAddresses.appendV6(data, at, text).toString()
                        : "";
    }

    private static int lengthAt(ByteBuffer data, int at, int limit) {
        int length = 0;
        while (length < limit && data.get(at + length) != 0) {
            length++;
        }
        return length;
    }

    private static ByteString bytes(ByteBuffer data, int at, int length) {
        return ByteString.copyFrom(data.slice(at, length));
    }

    /** Whether the values can be read; false if one of them has an id whose record is still on its way. */
    boolean canRead(List<ValueKind> kinds, ByteBuffer data, int from) {
        int at = from;
        for (ValueKind kind : kinds) {
            boolean hasId = kind instanceof ValueKind.Frames || kind.equals(new ValueKind.Symbol(true));
            if (hasId ? !names.knows(data.getLong(at + kind.size() - Long.BYTES)) : !canRead(kind.parts(), data, at)) {
                return false;
            }
            at += kind.size();
        }
        return true;
    }
}
