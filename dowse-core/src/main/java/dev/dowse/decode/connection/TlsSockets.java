package dev.dowse.decode.connection;

import dev.dowse.abi.Abi;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import java.util.Set;

/**
 * Finds the socket of each TLS session, without knowing any library's structures. It is the one that the same thread or
 * goroutine has used during a call, or has read from last before plaintext came. A socket that gets no session is counted.
 */
final class TlsSockets {
    private static final int MOST_ACTORS = 1 << 14;

    /** A handshake alone takes fewer turns than this. */
    private static final int TURNS_WITH_DATA = 8;

    private record Use(Connection socket, long nanos) {}

    private final SequencedMap<Actor, Use> lastUses = new LinkedHashMap<>();
    private final Set<Integer> probedProcesses = new HashSet<>();

    private final Unread.Reason unread;

    TlsSockets(boolean areProbed) {
        unread = areProbed ? Unread.Reason.TLS : Unread.Reason.UNPROBED_TLS;
    }

    void note(Connection connection, Transfer transfer) {
        if (transfer.has(Abi.TRANSFER_CIPHER)) {
            lastUses.putLast(
                    Actor.of(transfer.moment().origin()),
                    new Use(connection, transfer.moment().endNanos()));
            if (lastUses.size() > MOST_ACTORS) {
                lastUses.pollFirstEntry();
            }
            if (connection.twin == null && connection.turns >= TURNS_WITH_DATA) {
                connection.count(unread);
            }
        }
    }

    /** Looks for the socket of a session that has none yet. True if that has now been found. */
    boolean link(Connection session, Transfer transfer) {
        if (session.twin != null || transfer.size() == 0) {
            return false;
        }
        probedProcesses.add(transfer.moment().origin().pid());
        Use use = lastUses.get(Actor.of(transfer.moment().origin()));
        if (use != null
                && use.socket.twin == null
                && (!transfer.isWritten()
                        || use.nanos >= transfer.moment().origin().timeNanos())) {
            session.twin = use.socket;
            session.peer = use.socket.peer;
            use.socket.twin = session;
        }
        return session.twin != null;
    }

    /** In a process whose plaintext is seen, a short connection without any has only shaken hands. */
    void ended(Connection connection) {
        if (connection.isCipher
                && connection.twin == null
                && connection.turns > 0
                && !probedProcesses.contains(connection.user.pid())) {
            connection.count(unread);
        }
    }

    void processEnded(int pid) {
        probedProcesses.remove(pid);
    }
}
