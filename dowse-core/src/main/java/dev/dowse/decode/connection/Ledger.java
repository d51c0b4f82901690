package dev.dowse.decode.connection;

import dev.dowse.decode.protocol.Moment;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What all connections share: the ids, the open requests, the memory that they may take, and the events that are due. */
final class Ledger {
    private static final long MOST_BYTES = 64 << 20;

    final List<Event> due = new ArrayList<>();
    final Parents parents = new Parents();
    final Unread unread = new Unread(due::add);
    final Chunks chunks = new Chunks();
    final boolean wantsPayloads;

    /** Of the bytes that a parser is being given. */
    Moment now = new Moment(new Origin(0, 0, 0, "", 0), 0, false);

    private long lastId;
    private long bytes;
    private int holders;

    Ledger(boolean wantsPayloads) {
        this.wantsPayloads = wantsPayloads;
    }

    long nextId() {
        return ++lastId;
    }

    /** Changes what one connection holds. False if there is no room, and that one holds more than its share. */
    boolean resize(long before, long after) {
        bytes += after - before;
        holders += Long.signum(after) - Long.signum(before);
        return bytes <= MOST_BYTES || after <= before || after * holders < bytes;
    }

    void report(OpenRequest request, long endNanos, Optional<String> unfinished) {
        OpenRequest parent = parents.remove(request, endNanos);
        Event.Request event = request.event(endNanos, unfinished, parent != null);
        if (parent != null) {
            parent.fold(event);
        }
        if (!request.exchange.began().isOutside()) {
            due.add(event);
        }
    }
}
