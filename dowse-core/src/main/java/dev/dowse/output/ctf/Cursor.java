package dev.dowse.output.ctf;

import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads values in place. {@link #skip} checks their bytes, and the other methods rely on that. */
final class Cursor {
    /** Limits what an event can come to when it is written out, since a class can give a byte a long name. */
    private static final long HEAVIEST_EVENT = 16 << 20;

    private static final int VALUE_WEIGHT = 16;
    private static final int DESCRIPTOR_WEIGHT = 1024;
    private static final int LABELS = 1024;
    private static final int LONGEST_LABEL_KEPT = 4096;

    private final @Nullable Label[] labels = new Label[LABELS];
    private final StringBuilder ascii = new StringBuilder();
    private ByteBuffer data = Layout.allocate(0);
    private byte[] bytes = data.array();
    private int at;
    private int end;
    private long weight;

    Cursor point(ByteBuffer buffer, int from, int to) {
        data = buffer;
        bytes = buffer.array();
        at = from;
        end = to;
        weight = 0;
        return this;
    }

    int position() {
        return at;
    }

    /** Skips bytes, and gives the place where they start. */
    int skipBytes(int count) throws Damage {
        if (count < 0 || count > end - at) {
            throw overrun();
        }
        at += count;
        return at - count;
    }

    private static Damage overrun() {
        return new Damage("an event does not fit its class");
    }

    void skipString() throws Damage {
        int next = at;
        while (next < end && bytes[next] != 0) {
            next++;
        }
        skipBytes(next + 1 - at);
    }

    void skip(Form.Member member) throws Damage {
        weight += member.name().bytes().length;
        skip(member.form());
    }

    private void skip(Form form) throws Damage {
        weight += VALUE_WEIGHT;
        if (weight > HEAVIEST_EVENT) {
            throw overrun();
        }
        if (!(form instanceof Form.Simple simple)) {
            skipParts(form);
        } else if (simple.size > 0) {
            skipBytes(simple.size);
        } else {
            if (simple == Form.Simple.NAMED_FD) {
                weight += DESCRIPTOR_WEIGHT;
                skipBytes(Integer.BYTES);
            }
            if (simple == Form.Simple.BYTES || simple == Form.Simple.CUT_BYTES) {
                skipBytes(data.getInt(skipBytes(Integer.BYTES)));
            } else {
                skipString();
            }
            skipBytes(simple == Form.Simple.CUT_TEXT || simple == Form.Simple.CUT_BYTES ? 1 : 0);
        }
    }

    private void skipParts(Form form) throws Damage {
        if (form instanceof Form.Struct(List<Form.Member> members)) {
            for (int i = 0; i < members.size(); i++) {
                skip(members.get(i));
            }
            skipBytes(members.isEmpty() ? 1 : 0);
        } else if (form instanceof Form.Array(List<Form> elements, boolean cut)) {
            for (long left = Integer.toUnsignedLong(data.getInt(skipBytes(Integer.BYTES))); left > 0; left--) {
                int index = elements.size() > 1 ? data.getChar(skipBytes(Character.BYTES)) : 0;
                if (index >= elements.size()) {
                    throw overrun();
                }
                skip(elements.get(index));
            }
            skipBytes(cut ? 1 : 0);
        }
    }

    /** The whole number that is at a place, where a value of this form has been skipped. */
    long numberAt(int place, Form form) throws Damage {
        if (form == Form.Simple.S32 || form == Form.Simple.U32) {
            return form == Form.Simple.S32 ? data.getInt(place) : Integer.toUnsignedLong(data.getInt(place));
        }
        if (form instanceof Form.Simple simple && simple.size == Long.BYTES) {
            return data.getLong(place);
        }
        Damage.unless(form == Form.Simple.TRUTH, "a field that should be a number is not");
        return bytes[place];
    }

    /** Reads a string. A string that has lately been read is the same object. */
    Label label() {
        int from = at;
        int hash = 0;
        while (bytes[at] != 0) {
            hash = 31 * hash + bytes[at++];
        }
        int to = at++;
        Label known = labels[hash & (LABELS - 1)];
        if (known == null || !Arrays.equals(known.bytes(), 0, known.bytes().length, bytes, from, to)) {
            known = Label.ofBytes(bytes, from, to - from);
            if (to - from <= LONGEST_LABEL_KEPT) {
                labels[hash & (LABELS - 1)] = known;
            }
        }
        return known;
    }

    /** Outputs write these words as they are, so nothing in them may act on a terminal. */
    CharSequence ascii() {
        ascii.setLength(0);
        for (byte b = bytes[at++]; b != 0; b = bytes[at++]) {
            ascii.append(b < ' ' || b > '~' ? '?' : (char) b);
        }
        return ascii;
    }

    private int next32() {
        at += Integer.BYTES;
        return data.getInt(at - Integer.BYTES);
    }

    private long next64() {
        at += Long.BYTES;
        return data.getLong(at - Long.BYTES);
    }

    void read(Form.Member[] members, int count, ValueSink sink) {
        for (int i = 0; i < count; i++) {
            sink.field(members[i].name());
            read(members[i].form(), sink);
        }
    }

    void read(Form form, ValueSink sink) {
        if (form instanceof Form.Simple simple) {
            readSimple(simple, sink);
        } else if (form instanceof Form.Struct(List<Form.Member> members)) {
            sink.beginStruct();
            for (int i = 0; i < members.size(); i++) {
                sink.field(members.get(i).name());
                read(members.get(i).form(), sink);
            }
            sink.endStruct();
            at += members.isEmpty() ? 1 : 0;
        } else if (form instanceof Form.Array(List<Form> elements, boolean cut)) {
            sink.beginArray(cut);
            for (int left = next32(); left > 0; left--) {
                int index = elements.size() > 1 ? data.getChar(at) : 0;
                at += elements.size() > 1 ? Character.BYTES : 0;
                read(elements.get(index), sink);
            }
            sink.endArray(cut);
            at += cut ? 1 : 0;
        }
    }

    private void readSimple(Form.Simple form, ValueSink sink) {
        switch (form) {
            case S32 -> sink.signed(next32());
            case S64 -> sink.signed(next64());
            case U32 -> sink.unsigned(Integer.toUnsignedLong(next32()));
            case U64 -> sink.unsigned(next64());
            case HEX -> sink.register(next64());
            case POINTER -> sink.pointer(next64());
            case REAL -> sink.real(Double.longBitsToDouble(next64()));
            case TRUTH -> sink.truth(bytes[at++] != 0);
            case NOTHING -> {
                at++;
                sink.nothing();
            }
            case FD -> sink.descriptor(next32(), null);
            case NAMED_FD -> sink.descriptor(next32(), label());
            case SYMBOL -> sink.symbol(ascii());
            case UNAVAILABLE -> sink.unavailable(ascii().toString());
            case TEXT, CUT_TEXT -> {
                int length = 0;
                while (bytes[at + length] != 0) {
                    length++;
                }
                readBytes(length, form == Form.Simple.CUT_TEXT, sink);
                at++;
            }
            case BYTES, CUT_BYTES -> readBytes(next32(), form == Form.Simple.CUT_BYTES, sink);
        }
    }

    private void readBytes(int length, boolean cut, ValueSink sink) {
        sink.bytes(bytes, at, length, cut);
        at += length + (cut ? 1 : 0);
    }
}
