package dev.dowse.output.ctf;

import dev.dowse.event.Value;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.event.stream.ValueSink;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** One event, checked and in place, with its context taken apart. It is reused for the next. */
final class StoredEvent implements Cloneable {
    private static final Map<String, SpanView.Part> PARTS = ClassLine.byName(SpanView.Part.values());

    private final Cursor cursor;

    StoredClass type =
            new StoredClass(new EventClass(0, EventClass.Subject.of(ClassKind.UNKNOWN), List.of(), List.of()));
    private ByteBuffer data = Layout.allocate(0);
    private int bodyAt;
    private int contextAt;
    private int fieldsAt;
    private int lastFieldAt;
    private int end;

    long timestamp;
    long earlyNanos;
    long openNanos;
    long overheadNanos;
    long fiber;
    long goroutine;

    /** The number of the event's stack; negative for none. */
    long stack;

    int depth;
    boolean isUntimed;
    boolean isContinued;
    SpanView.Part part = SpanView.Part.WHOLE;

    @Nullable
    String unfinished;

    @Nullable
    String inside;

    @Nullable
    String title;

    StoredEvent(Cursor cursor) {
        this.cursor = cursor;
    }

    /** Points this at an event in a packet, and gives where the next event starts. */
    int point(StoredClass of, long nanos, ByteBuffer packet, int from, int to) throws Damage {
        type = of;
        timestamp = nanos;
        data = packet;
        bodyAt = from;
        cursor.point(packet, from, to).skipBytes(Layout.COMM_AT);
        cursor.skipString();
        contextAt = cursor.position();
        earlyNanos = openNanos = overheadNanos = fiber = goroutine = depth = 0;
        stack = -1;
        isUntimed = isContinued = false;
        part = SpanView.Part.WHOLE;
        unfinished = inside = title = null;
        for (int i = 0; i < of.context.length; i++) {
            int at = cursor.position();
            cursor.skip(of.context[i]);
            take(of.extras[i], of.context[i].form(), at, to);
        }
        fieldsAt = cursor.position();
        for (Form.Member field : of.fields) {
            lastFieldAt = cursor.position();
            cursor.skip(field);
        }
        end = cursor.position();
        return end;
    }

    private void take(Extra extra, Form form, int at, int to) throws Damage {
        switch (extra) {
            case EARLY_NS -> earlyNanos = below(timestamp + 1, form, at);
            case OPEN_NS -> openNanos = below(Description.END_OF_TIME, form, at);
            case OVERHEAD_NS -> overheadNanos = below(Description.END_OF_TIME, form, at);
            case STACK -> stack = below(Integer.MAX_VALUE, form, at);
            case DEPTH -> depth = (int) below(Integer.MAX_VALUE, form, at);
            case FIBER -> fiber = cursor.numberAt(at, form);
            case GOROUTINE -> goroutine = cursor.numberAt(at, form);
            case UNTIMED -> isUntimed = cursor.numberAt(at, form) != 0;
            case CONTINUED -> isContinued = cursor.numberAt(at, form) != 0;
            case UNFINISHED -> unfinished = string(form, at, to).ascii().toString();
            case INSIDE -> inside = string(form, at, to).label().text();
            case TITLE -> title = string(form, at, to).label().text();
            case PART -> part = PARTS.getOrDefault(string(form, at, to).label().text(), SpanView.Part.WHOLE);
            case UNKNOWN -> {}
        }
    }

    private long below(long limit, Form form, int at) throws Damage {
        long number = cursor.numberAt(at, form);
        Damage.unless(number >= 0 && number < limit, "an event's context has an impossible number");
        return number;
    }

    private Cursor string(Form form, int at, int to) throws Damage {
        Damage.unless(form == Form.Simple.SYMBOL || form == Form.Simple.TEXT, "a field that should be a string is not");
        return cursor.point(data, at, to);
    }

    ClassKind kind() {
        return type.subject.kind();
    }

    long timeNanos() {
        return timestamp - earlyNanos;
    }

    int pid() {
        return data.getInt(bodyAt);
    }

    int tid() {
        return data.getInt(bodyAt + Layout.TID_AT);
    }

    int cpu() {
        return data.getChar(bodyAt + Layout.CPU_AT);
    }

    Label comm() {
        return cursor.point(data, bodyAt + Layout.COMM_AT, end).label();
    }

    int size() {
        return end - bodyAt;
    }

    /** The fields of {@code --context}; null if it has none. */
    Value.@Nullable Struct context() {
        if (!type.hasContext) {
            return null;
        }
        SequencedMap<String, Value> fields = new LinkedHashMap<>(ValueBuilder.fields(
                        sink -> cursor.point(data, contextAt, fieldsAt).read(type.context, type.context.length, sink))
                .fields());
        fields.keySet().removeIf(name -> Extra.named(new Label(name)) != Extra.UNKNOWN);
        return new Value.Struct(fields);
    }

    /** Gives a sink the first {@code count} fields, by name. */
    void fields(int count, ValueSink sink) {
        cursor.point(data, fieldsAt, end).read(type.fields, count, sink);
    }

    /** Gives a sink the first field, without its name. */
    void firstField(ValueSink sink) {
        cursor.point(data, fieldsAt, end).read(type.fields[0].form(), sink);
    }

    long firstNumber() throws Damage {
        return cursor.point(data, fieldsAt, end).numberAt(fieldsAt, type.fields[0].form());
    }

    /** Gives a sink the last field, without its name. */
    void lastField(ValueSink sink) {
        cursor.point(data, lastFieldAt, end).read(type.fields[type.fields.length - 1].form(), sink);
    }

    /** A copy that stays valid when this object is reused. */
    StoredEvent copy() {
        try {
            StoredEvent copy = (StoredEvent) super.clone();
            copy.data = Layout.allocate(size()).put(0, data, bodyAt, size());
            copy.bodyAt = 0;
            copy.contextAt -= bodyAt;
            copy.fieldsAt -= bodyAt;
            copy.lastFieldAt -= bodyAt;
            copy.end -= bodyAt;
            return copy;
        } catch (CloneNotSupportedException e) {
            throw new AssertionError(e);
        }
    }
}
