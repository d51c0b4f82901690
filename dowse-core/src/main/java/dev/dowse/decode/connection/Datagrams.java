package dev.dowse.decode.connection;

import dev.dowse.decode.protocol.Dns;
import dev.dowse.decode.protocol.Protocol;
import dev.dowse.event.Event;
import java.util.EnumMap;
import java.util.Map;

/** The messages of DNS on a UDP socket. One socket can have many peers, and can both ask and answer. */
final class Datagrams {
    private static final int LONGEST_LOOK = 512;

    private final Ledger ledger;
    private final Map<Event.Request.Role, Conversation> byRole = new EnumMap<>(Event.Request.Role.class);

    Datagrams(Ledger ledger) {
        this.ledger = ledger;
    }

    /** {@code connected} is the peer of a datagram that names none. */
    void take(Transfer transfer, String connected) {
        Dns.Message message =
                Dns.Message.of(transfer.start(LONGEST_LOOK, ledger.chunks)).orElse(null);
        if (message == null) {
            return;
        }
        Event.Request.Role role =
                transfer.isWritten() == message.isAnswer() ? Event.Request.Role.SERVER : Event.Request.Role.CLIENT;
        String peer = transfer.address(ledger.chunks).orElse(connected);
        Conversation talk = message.isAnswer()
                ? byRole.get(role)
                : byRole.computeIfAbsent(
                        role, _ -> new Conversation(ledger, Protocol.DNS, transfer, () -> peer, false));
        if (talk != null) {
            talk.peer = () -> peer;
            ((Dns) talk.parser).take(message, peer, transfer.moment());
        }
    }

    void end(String reason, long nanos) {
        byRole.values().forEach(talk -> talk.end(reason, nanos));
        byRole.clear();
    }
}
