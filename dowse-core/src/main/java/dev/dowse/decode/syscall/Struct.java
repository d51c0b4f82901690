package dev.dowse.decode.syscall;

import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;
import java.util.List;

/** A C structure, or the fields of one that are worth showing. */
record Struct(List<Field> fields, int size, int alignment) implements FixedLayout {
    record Field(Label name, int offset, FixedLayout shape) {}

    @Override
    public void write(ByteBuffer data, int offset, Invocation call, ValueSink out) {
        out.beginStruct();
        for (int i = 0; i < fields.size(); i++) {
            Field field = fields.get(i);
            out.field(field.name());
            field.shape().write(data, offset + field.offset(), call, out);
        }
        out.endStruct();
    }

    /** An array of characters that ends at its first NUL. */
    record Characters(int size) implements FixedLayout {
        @Override
        public int alignment() {
            return 1;
        }

        @Override
        public void write(ByteBuffer data, int offset, Invocation call, ValueSink out) {
            out.bytes(data.array(), offset, Chunks.stringLength(data, offset, size), false);
        }
    }
}
