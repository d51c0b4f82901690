package dev.dowse.decode;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.ValueSink;
import dev.dowse.language.expr.Shape;
import dev.dowse.language.expr.Type;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;

/** Reads the values that a probe's routines made, in place. */
final class Items {
    private ByteBuffer data = Chunks.NO_DATA;
    private int[] positions = new int[16];
    private int count;
    private int next;

    void point(ByteBuffer buffer, int from, int to) {
        data = buffer;
        count = 0;
        for (int at = from; at + Abi.Item.BYTES <= to; at += Abi.Item.BYTES + buffer.getChar(at + Abi.Item.SIZE)) {
            if (count == positions.length) {
                positions = Arrays.copyOf(positions, 2 * count);
            }
            positions[count++] = at;
        }
    }

    void writeAll(List<Shape.Field> fields, ValueSink sink) {
        for (int i = 0; i < fields.size(); i++) {
            sink.field(fields.get(i).name());
            write(fields.get(i), sink);
        }
    }

    void write(Shape.Field field, ValueSink sink) {
        next = field.firstItem();
        write(field.shape(), sink);
    }

    private void write(Shape shape, ValueSink sink) {
        switch (shape) {
            case Shape.Scalar number -> {
                int at = take(sink);
                if (at >= 0) {
                    number(number.type(), data.getLong(at + Abi.Item.BYTES), sink);
                }
            }
            case Shape.Text _ -> {
                int at = take(sink);
                if (at >= 0) {
                    boolean cut = data.getChar(at + Abi.Item.STATUS) == Abi.ITEM_CUT;
                    sink.bytes(data.array(), at + Abi.Item.BYTES, data.getChar(at + Abi.Item.SIZE), cut);
                }
            }
            case Shape.Struct struct -> {
                sink.beginStruct();
                for (int i = 0; i < struct.fields().size(); i++) {
                    sink.field(struct.names().get(i));
                    write(struct.fields().get(i), sink);
                }
                sink.endStruct();
            }
            case Shape.Array array -> {
                sink.beginArray(array.cut());
                for (int i = 0; i < array.elements().size(); i++) {
                    write(array.elements().get(i), sink);
                }
                sink.endArray(array.cut());
            }
            case Shape.Literal(ByteString bytes) -> sink.bytes(bytes.toByteArray(), 0, bytes.size(), false);
            case Shape.Missing(String reason) -> sink.unavailable(reason);
            case Shape.Nothing _ -> sink.nothing();
        }
    }

    /** Where the next item is; negative if it holds no value, and then the sink has been told why. */
    private int take(ValueSink sink) {
        if (next >= count) {
            sink.unavailable("known only on return");
            return -1;
        }
        int at = positions[next++];
        switch (data.getChar(at + Abi.Item.STATUS)) {
            case Abi.ITEM_WHOLE, Abi.ITEM_CUT -> {
                return at;
            }
            case Abi.ITEM_NULL -> sink.pointer(0);
            case Abi.ITEM_UNREADABLE ->
                sink.unavailable("cannot read 0x" + Long.toHexString(data.getLong(at + Abi.Item.BYTES)));
            case Abi.ITEM_DIVIDED_BY_ZERO -> sink.unavailable("division by zero");
            case Abi.ITEM_NEGATIVE_LENGTH -> sink.unavailable("its length is negative");
            case Abi.ITEM_NO_ARRIVAL -> sink.unavailable("optimised out, and the call's entry was not seen");
            case Abi.ITEM_TOO_LONG -> sink.unavailable("the strings are too long to compare");
            default -> sink.unavailable("it ended in a tail call to unknown code");
        }
        return -1;
    }

    private static void number(Type type, long value, ValueSink sink) {
        String name = type instanceof Type.Enumeration named ? named.nameOf(value) : null;
        if (type instanceof Type.Pointer) {
            sink.pointer(value);
        } else if (type instanceof Type.Real) {
            sink.real(
                    type.size() == Float.BYTES
                            ? Double.parseDouble(Float.toString(Float.intBitsToFloat((int) value)))
                            : Double.longBitsToDouble(value));
        } else if (name != null) {
            sink.symbol(name);
        } else if (type instanceof Type.Whole whole && whole.use() == Type.Whole.Use.TRUTH && (value | 1) == 1) {
            sink.truth(value != 0);
        } else if (type instanceof Type.Whole whole && whole.use() == Type.Whole.Use.UNTYPED) {
            sink.register(value);
        } else if (type.signed()) {
            sink.signed(value);
        } else {
            sink.unsigned(value);
        }
    }
}
