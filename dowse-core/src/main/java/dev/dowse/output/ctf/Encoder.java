package dev.dowse.output.ctf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.Value;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.Utf8;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Lays out the body of one event at a time, and finds its {@link ClassShape} on the way. */
final class Encoder implements ValueSink {
    private static final int TAG = Character.BYTES;

    /** An array or a structure that is open. Only an array uses the fields. */
    private static final class Level {
        boolean isArray;
        ClassShape outside = new ClassShape();
        int countAt;
        int count;
        int[] starts = new int[16];
        final List<ClassShape> forms = new ArrayList<>();
    }

    private final ClassShape elements = new ClassShape();
    private final List<Level> levels = new ArrayList<>();
    private ByteBuffer data = Layout.allocate(1 << 12);
    private int size;
    private int threadSize;
    private ClassShape shape = elements;
    private String name = "";
    private int depth;

    void begin(ClassShape root, int pid, int tid, int cpu, Label comm) {
        shape = root;
        depth = 0;
        data.putInt(0, pid).putInt(Layout.TID_AT, tid).putChar(Layout.CPU_AT, (char) cpu);
        size = Layout.COMM_AT;
        string(comm);
        threadSize = size;
    }

    void beginInSameThread(ClassShape root) {
        shape = root;
        size = threadSize;
    }

    Encoder extra(Extra extra) {
        return field(extra.field);
    }

    /**
     * Writes the context. A count is of the moment at which its event ended, so an entry that has an exit leaves it
     * out.
     */
    Encoder context(Value.@Nullable Struct context, boolean withCounts) {
        if (context != null) {
            context.fields().forEach((field, value) -> {
                if (withCounts || !field.startsWith("perf_")) {
                    ValueBuilder.replay(value, field(field));
                }
            });
        }
        return this;
    }

    /** Ends the context. */
    Encoder fields() {
        shape = shape.then(ClassShape.Mark.FIELDS, "");
        return this;
    }

    ClassShape shape() {
        return shape;
    }

    byte[] body() {
        return data.array();
    }

    int size() {
        return size;
    }

    /** Reserves the next {@code count} bytes, and gives where they go. It can replace {@code data}. */
    private int take(int count) {
        int at = size;
        size += count;
        if (size > data.capacity()) {
            data = Layout.allocate(2 * size).put(0, data, 0, at);
        }
        return at;
    }

    private void step(Object form) {
        if (depth > 0 && levels.get(depth - 1).isArray) {
            beginElement(levels.get(depth - 1));
        }
        shape = shape.then(form, name);
    }

    private void put8(int value) {
        int at = take(1);
        data.put(at, (byte) value);
    }

    private void put32(int value) {
        int at = take(Integer.BYTES);
        data.putInt(at, value);
    }

    private void put64(Form.Simple form, long value) {
        step(form);
        int at = take(Long.BYTES);
        data.putLong(at, value);
    }

    private void string(byte[] bytes, int offset, int length) {
        int at = take(length + 1);
        byte[] into = data.array();
        System.arraycopy(bytes, offset, into, at, length);
        into[at + length] = 0;
    }

    private void string(Label label) {
        byte[] bytes = label.isPlain()
                ? label.bytes()
                : label.text().replace("\0", "\\x00").getBytes(UTF_8);
        string(bytes, 0, bytes.length);
    }

    private void ascii(Form.Simple form, CharSequence text) {
        step(form);
        int length = text.length();
        int at = take(length + 1);
        byte[] into = data.array();
        for (int i = 0; i < length; i++) {
            char c = text.charAt(i);
            into[at + i] = (byte) (c < ' ' || c > '~' ? '?' : c);
        }
        into[at + length] = 0;
    }

    Encoder field(String field) {
        name = field;
        return this;
    }

    @Override
    public void field(Label field) {
        name = field.text();
    }

    /** Inside a structure or an array, numbers of two sizes would multiply the classes. */
    @Override
    public void signed(long value) {
        if (depth == 0 && value == (int) value) {
            step(Form.Simple.S32);
            put32((int) value);
        } else {
            put64(Form.Simple.S64, value);
        }
    }

    @Override
    public void unsigned(long value) {
        if (depth == 0 && value >>> Integer.SIZE == 0) {
            index((int) value);
        } else {
            put64(Form.Simple.U64, value);
        }
    }

    void index(int value) {
        step(Form.Simple.U32);
        put32(value);
    }

    @Override
    public void register(long value) {
        put64(Form.Simple.HEX, value);
    }

    @Override
    public void real(double value) {
        put64(Form.Simple.REAL, Double.doubleToRawLongBits(value));
    }

    @Override
    public void truth(boolean value) {
        step(Form.Simple.TRUTH);
        put8(value ? 1 : 0);
    }

    @Override
    public void nothing() {
        step(Form.Simple.NOTHING);
        put8(0);
    }

    @Override
    public void pointer(long address) {
        put64(Form.Simple.POINTER, address);
    }

    @Override
    public void symbol(CharSequence symbol) {
        ascii(Form.Simple.SYMBOL, symbol);
    }

    @Override
    public void unavailable(String reason) {
        ascii(Form.Simple.UNAVAILABLE, reason);
    }

    void text(String text) {
        byte[] bytes = text.getBytes(UTF_8);
        bytes(bytes, 0, bytes.length, false);
    }

    /** Writes a text as a field, unless the text is absent. */
    void optional(String field, Optional<String> text) {
        if (text.isPresent()) {
            field(field).text(text.get());
        }
    }

    @Override
    public void bytes(byte[] bytes, int offset, int length, boolean cut) {
        if (isString(bytes, offset, length)) {
            step(cut ? Form.Simple.CUT_TEXT : Form.Simple.TEXT);
            string(bytes, offset, length);
        } else {
            step(cut ? Form.Simple.CUT_BYTES : Form.Simple.BYTES);
            put32(length);
            int at = take(length);
            data.put(at, bytes, offset, length);
        }
        if (cut) {
            put8(1);
        }
    }

    private static boolean isString(byte[] bytes, int offset, int length) {
        int all = 0;
        for (int at = offset; at < offset + length; at++) {
            if (bytes[at] == 0) {
                return false;
            }
            all |= bytes[at];
        }
        return all >= 0 || Utf8.textLength(bytes, offset, length, false) == length;
    }

    @Override
    public void descriptor(int number, @Nullable Label refersTo) {
        step(refersTo == null ? Form.Simple.FD : Form.Simple.NAMED_FD);
        put32(number);
        if (refersTo != null) {
            string(refersTo);
        }
    }

    private Level open(ClassShape.Mark mark) {
        step(mark);
        if (depth == levels.size()) {
            levels.add(new Level());
        }
        Level level = levels.get(depth++);
        level.isArray = mark == ClassShape.Mark.ARRAY;
        return level;
    }

    @Override
    public void beginStruct() {
        open(ClassShape.Mark.STRUCT);
    }

    @Override
    public void endStruct() {
        if (shape.beginsStruct()) {
            put8(0);
        }
        depth--;
        shape = shape.then(ClassShape.Mark.END, "");
    }

    @Override
    public void beginArray(boolean cut) {
        Level array = open(ClassShape.Mark.ARRAY);
        array.outside = shape;
        array.countAt = take(Integer.BYTES);
        array.count = 0;
        array.forms.clear();
    }

    private void beginElement(Level array) {
        endElement(array);
        if (array.count == array.starts.length) {
            array.starts = Arrays.copyOf(array.starts, 2 * array.count);
        }
        array.starts[array.count++] = take(TAG);
        shape = elements;
        name = "";
    }

    private void endElement(Level array) {
        if (array.count > 0) {
            if (!array.forms.contains(shape)) {
                array.forms.add(shape);
            }
            data.putChar(array.starts[array.count - 1], (char) array.forms.indexOf(shape));
        }
    }

    @Override
    public void endArray(boolean cut) {
        Level array = levels.get(--depth);
        endElement(array);
        data.putInt(array.countAt, array.count);
        if (array.forms.size() == 1) {
            removeTags(array);
        }
        shape = array.outside;
        for (int i = 0; i < array.forms.size(); i++) {
            shape = shape.then(array.forms.get(i), "");
        }
        shape = shape.then(cut ? ClassShape.Mark.CUT_END : ClassShape.Mark.END, "");
        if (cut) {
            put8(1);
        }
    }

    private void removeTags(Level array) {
        for (int i = 0; i < array.count; i++) {
            int from = array.starts[i] + TAG;
            int to = i + 1 < array.count ? array.starts[i + 1] : size;
            System.arraycopy(data.array(), from, data.array(), from - (i + 1) * TAG, to - from);
        }
        size -= array.count * TAG;
    }
}
