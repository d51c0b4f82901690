package dev.dowse.output;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedOutputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.jspecify.annotations.Nullable;

/** A Protocol Buffers message that is written field by field, with no generated classes. Its buffers are used again. */
public final class ProtoMessage {
    private interface Write {
        void to(CodedOutputStream out) throws IOException;
    }

    private static final class Bytes extends ByteArrayOutputStream {
        byte[] array() {
            return buf;
        }
    }

    private final Bytes bytes = new Bytes();
    private final CodedOutputStream out = CodedOutputStream.newInstance(bytes);
    private final @Nullable ProtoMessage parent;
    private @Nullable ProtoMessage child;
    private int fieldInParent;

    public ProtoMessage() {
        this(null);
    }

    private ProtoMessage(@Nullable ProtoMessage parent) {
        this.parent = parent;
    }

    private ProtoMessage write(Write write) {
        try {
            write.to(out);
            return this;
        } catch (IOException e) {
            throw new AssertionError("writing to memory failed", e);
        }
    }

    /** Writes any integer that is a plain varint, an enum or a bool. */
    public ProtoMessage number(int field, long value) {
        return write(to -> to.writeUInt64(field, value));
    }

    public ProtoMessage fixed(int field, long value) {
        return write(to -> to.writeFixed64(field, value));
    }

    public ProtoMessage fixed32(int field, int value) {
        return write(to -> to.writeFixed32(field, value));
    }

    public ProtoMessage real(int field, double value) {
        return write(to -> to.writeDouble(field, value));
    }

    public ProtoMessage text(int field, String value) {
        return bytes(field, value.getBytes(UTF_8));
    }

    /** Writes a message that has been encoded already. */
    public ProtoMessage message(int field, ByteString encoded) {
        return write(to -> to.writeBytes(field, encoded));
    }

    public ProtoMessage bytes(int field, byte[] value) {
        return write(to -> to.writeByteArray(field, value));
    }

    /** Begins and gives a message inside this one, which is added when it {@linkplain #end ends}. */
    public ProtoMessage begin(int field) {
        if (child == null) {
            child = new ProtoMessage(this);
        }
        child.fieldInParent = field;
        return child;
    }

    /** Ends this message, and gives the message around it. */
    public ProtoMessage end() {
        write(CodedOutputStream::flush);
        ProtoMessage outer =
                requireNonNull(parent).write(to -> to.writeByteArray(fieldInParent, bytes.array(), 0, bytes.size()));
        bytes.reset();
        return outer;
    }

    /** Takes out the fields so far. */
    public ByteString drain() {
        write(CodedOutputStream::flush);
        ByteString fields = ByteString.copyFrom(bytes.array(), 0, bytes.size());
        bytes.reset();
        return fields;
    }

    /** Moves out the fields so far. A message can be written in any number of such pieces. */
    public void drainTo(OutputStream stream) throws IOException {
        out.flush();
        bytes.writeTo(stream);
        bytes.reset();
    }
}
