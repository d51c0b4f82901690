package dev.dowse.decode.connection;

import dev.dowse.abi.Abi;
import dev.dowse.event.Event;
import dev.dowse.event.Outcome;
import dev.dowse.stage.OpenRequests;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.LongConsumer;
import java.util.function.Predicate;

/** All of a trace's connections. Each method gives the events that have become due. */
public final class Connections {
    /** A connection that has been silent for this long since reading began had no requests under way. */
    private static final long SETTLING_NANOS = 1_000_000_000;

    private final Ledger ledger;
    private final LongConsumer dismissals;
    private final TlsSockets tls;

    /** The BPF programs forget those least lately used, and so does this. */
    private final SequencedMap<Long, Connection> all = new LinkedHashMap<>(16, 0.75f, true);

    /** The processes that have had any, so that the end of another takes no search. */
    private final Set<Integer> users = new HashSet<>();

    private boolean hasSeenBytes;
    private long settledNanos = Long.MIN_VALUE;

    /** {@code dismissals} takes the words of {@code shared.dismissed}. */
    public Connections(boolean wantsPayloads, boolean probesTls, LongConsumer dismissals) {
        this.tls = new TlsSockets(probesTls);
        this.ledger = new Ledger(wantsPayloads);
        this.dismissals = dismissals;
    }

    /** Says that reading has begun at a time when the target may have had requests under way. */
    public void joinedAt(long nanos) {
        settledNanos = nanos + SETTLING_NANOS;
    }

    /** Whether any socket has been read or written. */
    public boolean hasSeenBytes() {
        return hasSeenBytes;
    }

    public OpenRequests open() {
        return ledger.parents;
    }

    public List<Event> accept(Transfer transfer) {
        long nanos = transfer.moment().endNanos();
        ledger.now = transfer.moment();
        if (transfer.has(Abi.TRANSFER_CLOSED)) {
            Connection closed = all.remove(transfer.connection());
            if (closed != null) {
                end(closed, Connection.CLOSED, nanos);
            }
            return due();
        }
        Connection connection = all.computeIfAbsent(
                transfer.connection(), _ -> new Connection(transfer, ledger, dismissals, nanos < settledNanos));
        hasSeenBytes = true;
        users.add(transfer.moment().origin().pid());
        boolean isFirst = transfer.has(Abi.TRANSFER_PLAINTEXT) && tls.link(connection, transfer);
        connection.accept(transfer);
        tls.note(connection, transfer);
        if (isFirst && transfer.isWritten() && connection.hasAnsweredUnseenRead()) {
            ledger.due.add(new Event.Lost(
                    "a request was read by a call of SSL_read that was already waiting as the trace began",
                    OptionalLong.of(1)));
        }
        if (all.size() > Abi.MAX_CONNECTIONS) {
            end(all.pollFirstEntry().getValue(), "too many connections were open", nanos);
        }
        return due();
    }

    /** A hook or a probe may have been missed. Only TCP's own counts show whether that has cost any bytes. */
    public List<Event> mayHaveMissed(long nanos) {
        all.values().stream().filter(each -> !each.isTcp).forEach(each -> each.loseStep(nanos));
        return due();
    }

    public List<Event> processEnded(int pid, long nanos) {
        if (!users.remove(pid)) {
            return List.of();
        }
        endAll(connection -> connection.user.pid() == pid, "its process ended", nanos);
        ledger.parents.processEnded(pid);
        tls.processEnded(pid);
        return due();
    }

    public List<Event> stop(long nanos) {
        endAll(_ -> true, Outcome.Unfinished.TRACING_STOPPED, nanos);
        ledger.unread.end();
        return due();
    }

    /** Requests that were made end first, so that they are folded into those that were being served. */
    private void endAll(Predicate<Connection> ends, String reason, long nanos) {
        List<Connection> ending = all.values().stream()
                .filter(ends)
                .sorted(Comparator.comparing(Connection::isServer))
                .toList();
        all.values().removeIf(ends);
        ending.forEach(connection -> end(connection, reason, nanos));
    }

    private void end(Connection connection, String reason, long nanos) {
        connection.end(reason, nanos);
        tls.ended(connection);
    }

    private List<Event> due() {
        List<Event> events = List.copyOf(ledger.due);
        ledger.due.clear();
        return events;
    }
}
