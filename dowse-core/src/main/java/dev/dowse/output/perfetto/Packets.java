package dev.dowse.output.perfetto;

import dev.dowse.event.Stack;
import dev.dowse.output.ProtoMessage;
import dev.dowse.output.StackLine;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.stream.Collectors;

/** The trace's one sequence of packets, and the strings that it defines once and then refers to by number. */
final class Packets {
    private static final int SEQUENCE = 1;

    /**
     * Past this many characters, what has been defined is forgotten, and defined again under a new number if it comes
     * again.
     */
    private static final int MOST_CHARACTERS_REMEMBERED = 1 << 23;

    private static final int COST_OF_AN_ENTRY = 64;

    private record Interned(int table, String text) {}

    private final OutputStream stream;
    private final ProtoMessage definitions = new ProtoMessage();
    private final ProtoMessage events = new ProtoMessage();
    private final Map<Interned, Long> ids = new HashMap<>();
    private final IdentityHashMap<Stack, Long> stacks = new IdentityHashMap<>();
    private int remembered;
    private long lastId;

    Packets(OutputStream stream) {
        this.stream = new BufferedOutputStream(stream, 1 << 16);
    }

    /** A packet that goes ahead of the event in hand, so that the event can refer to it. */
    ProtoMessage definition() {
        return definitions.begin(Schema.TRACE_PACKET).number(Schema.PACKET_SEQUENCE, SEQUENCE);
    }

    /** A track event, which is to be given to {@link #send}. */
    ProtoMessage event(long nanos, int type, long track) {
        return events.begin(Schema.TRACE_PACKET)
                .number(Schema.PACKET_TIMESTAMP, nanos)
                .number(Schema.PACKET_SEQUENCE, SEQUENCE)
                .number(Schema.PACKET_SEQUENCE_FLAGS, Schema.SEQUENCE_NEEDS_STATE)
                .begin(Schema.PACKET_TRACK_EVENT)
                .number(Schema.EVENT_TYPE, type)
                .number(Schema.EVENT_TRACK, track);
    }

    void send(ProtoMessage event) throws IOException {
        event.end().end();
        definitions.drainTo(stream);
        events.drainTo(stream);
    }

    long intern(int table, String text) {
        Interned key = new Interned(table, text);
        Long known = ids.get(key);
        if (known != null) {
            return known;
        }
        remember(text.length());
        ids.put(key, ++lastId);
        definition()
                .begin(Schema.PACKET_INTERNED_DATA)
                .begin(table)
                .number(Schema.INTERNED_IID, lastId)
                .text(Schema.INTERNED_TEXT, text)
                .end()
                .end()
                .end();
        return lastId;
    }

    /** Interns a stack as the string of an annotation, with a frame on each line. */
    long intern(Stack stack) {
        Long id = stacks.get(stack);
        if (id == null) {
            String text = StackLine.of(stack).stream()
                    .map(line -> line.place().isEmpty() ? line.function() : line.function() + " (" + line.place() + ")")
                    .collect(Collectors.joining("\n"));
            remember(text.length());
            id = intern(Schema.INTERNED_ANNOTATION_STRING, text);
            stacks.put(stack, id);
        }
        return id;
    }

    private void remember(int characters) {
        remembered += characters + COST_OF_AN_ENTRY;
        if (remembered > MOST_CHARACTERS_REMEMBERED) {
            ids.clear();
            stacks.clear();
            remembered = 0;
        }
    }

    void flush() throws IOException {
        stream.flush();
    }
}
