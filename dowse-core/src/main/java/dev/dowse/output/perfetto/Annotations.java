package dev.dowse.output.perfetto;

import dev.dowse.event.Stack;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import dev.dowse.output.ProtoMessage;
import org.jspecify.annotations.Nullable;

/** Adds values to an event as debug annotations, which the UI lists as its arguments and SQL can select by. */
final class Annotations implements ValueSink {
    private final Packets packets;
    private ProtoMessage container = new ProtoMessage();
    private int depth;
    private @Nullable String nextName;

    Annotations(Packets packets) {
        this.packets = packets;
    }

    Annotations of(ProtoMessage event) {
        container = event;
        return this;
    }

    Annotations named(String name) {
        nextName = name;
        return this;
    }

    private ProtoMessage next() {
        String name = nextName;
        nextName = null;
        return name == null
                ? container.begin(Schema.ANNOTATION_ELEMENT)
                : container
                        .begin(depth == 0 ? Schema.EVENT_ANNOTATION : Schema.ANNOTATION_ENTRY)
                        .number(Schema.ANNOTATION_NAME_IID, packets.intern(Schema.INTERNED_ANNOTATION_NAME, name));
    }

    void text(String text) {
        next().text(Schema.ANNOTATION_STRING, text).end();
    }

    /** Adds a text that is likely to come again. */
    void common(String text) {
        next().number(Schema.ANNOTATION_STRING_IID, packets.intern(Schema.INTERNED_ANNOTATION_STRING, text))
                .end();
    }

    void stack(@Nullable Stack stack) {
        if (stack != null) {
            named("stack")
                    .next()
                    .number(Schema.ANNOTATION_STRING_IID, packets.intern(stack))
                    .end();
        }
    }

    @Override
    public void field(Label name) {
        named(name.text());
    }

    @Override
    public void signed(long value) {
        next().number(Schema.ANNOTATION_INT, value).end();
    }

    @Override
    public void unsigned(long value) {
        next().number(Schema.ANNOTATION_UINT, value).end();
    }

    @Override
    public void register(long value) {
        unsigned(value);
    }

    @Override
    public void real(double value) {
        next().real(Schema.ANNOTATION_DOUBLE, value).end();
    }

    @Override
    public void truth(boolean value) {
        next().number(Schema.ANNOTATION_BOOL, value ? 1 : 0).end();
    }

    @Override
    public void nothing() {
        common("void");
    }

    @Override
    public void pointer(long address) {
        next().number(Schema.ANNOTATION_POINTER, address).end();
    }

    @Override
    public void symbol(CharSequence name) {
        common(name.toString());
    }

    @Override
    public void bytes(byte[] data, int offset, int length, boolean cut) {
        // The UI ends a string at its first zero.
        text(Label.ofBytes(data, offset, length).text().replace("\0", "\\x00") + (cut ? "..." : ""));
    }

    @Override
    public void descriptor(int number, @Nullable Label refersTo) {
        if (refersTo == null) {
            signed(number);
        } else {
            common(number + "<" + refersTo.text() + ">");
        }
    }

    @Override
    public void beginStruct() {
        container = next();
        depth++;
    }

    @Override
    public void endStruct() {
        container = container.end();
        depth--;
    }

    @Override
    public void beginArray(boolean cut) {
        beginStruct();
    }

    @Override
    public void endArray(boolean cut) {
        if (cut) {
            common("...");
        }
        endStruct();
    }

    @Override
    public void unavailable(String reason) {
        common("<" + reason + ">");
    }
}
