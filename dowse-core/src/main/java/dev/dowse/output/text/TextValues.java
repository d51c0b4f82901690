package dev.dowse.output.text;

import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import org.jspecify.annotations.Nullable;

/** Writes values as {@code name: value, name: {a: 1}, name: [1, 2]}. */
final class TextValues implements ValueSink {
    /** From here up, a number of unknown type is more likely an address or a mask than a count. */
    private static final long HEXADECIMAL_FROM = 1 << 22;

    private static final byte[] COMMA = {',', ' '};
    private static final byte[] COLON = {':', ' '};

    private final TextBuffer out;
    private boolean follows;

    TextValues(TextBuffer out) {
        this.out = out;
    }

    /** Starts a new list of values. */
    TextValues begin() {
        follows = false;
        return this;
    }

    private TextBuffer next() {
        if (follows) {
            out.put(COMMA);
        }
        follows = true;
        return out;
    }

    @Override
    public void field(Label name) {
        next().label(name).put(COLON);
        follows = false;
    }

    @Override
    public void signed(long value) {
        next().signed(value);
    }

    @Override
    public void unsigned(long value) {
        next().unsigned(value);
    }

    @Override
    public void register(long value) {
        if (Long.compareUnsigned(value, HEXADECIMAL_FROM) < 0) {
            unsigned(value);
        } else {
            next().hex(value);
        }
    }

    @Override
    public void real(double value) {
        symbol(Double.toString(value));
    }

    @Override
    public void truth(boolean value) {
        symbol(Boolean.toString(value));
    }

    @Override
    public void nothing() {
        symbol("void");
    }

    @Override
    public void pointer(long address) {
        if (address == 0) {
            symbol("NULL");
        } else {
            next().hex(address);
        }
    }

    @Override
    public void symbol(CharSequence name) {
        next().ascii(name);
    }

    @Override
    public void bytes(byte[] data, int offset, int length, boolean cut) {
        next().style(TextBuffer.Style.STRING)
                .put('"')
                .escaped(data, offset, length, true)
                .put('"')
                .plain();
        if (cut) {
            out.ascii("...");
        }
    }

    @Override
    public void descriptor(int number, @Nullable Label refersTo) {
        signed(number);
        if (refersTo != null) {
            out.style(TextBuffer.Style.FAINT).put('<').label(refersTo).put('>').plain();
        }
    }

    @Override
    public void beginStruct() {
        next().put('{');
        follows = false;
    }

    @Override
    public void endStruct() {
        out.put('}');
        follows = true;
    }

    @Override
    public void beginArray(boolean cut) {
        next().put('[');
        follows = false;
    }

    @Override
    public void endArray(boolean cut) {
        if (cut) {
            symbol("...");
        }
        out.put(']');
        follows = true;
    }

    @Override
    public void unavailable(String reason) {
        next().style(TextBuffer.Style.NOTE).put('<').ascii(reason).put('>').plain();
    }
}
