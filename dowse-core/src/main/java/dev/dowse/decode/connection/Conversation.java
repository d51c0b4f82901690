package dev.dowse.decode.connection;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.decode.protocol.Exchange;
import dev.dowse.decode.protocol.Exchanges;
import dev.dowse.decode.protocol.ParseStop;
import dev.dowse.decode.protocol.Protocol;
import dev.dowse.decode.protocol.ProtocolParser;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Value;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;

/**
 * The requests that one parser finds, from when its protocol was recognised until it stops.
 *
 * <p>Where responses only come in order, one that answers a request from before that time would be taken for the next
 * one's. That can happen only with pipelining, and leaves a response over. So the first responses are held back to the end
 * of their transfer, and in a conversation that may have begun amid others, until every request has had one.
 */
final class Conversation implements Exchanges {
    static final String LOST = "some of its connection's bytes were not seen";
    static final String UNPAIRED = "its response could not be told from those of earlier requests";
    private static final int MOST_HELD = 4096;
    private static final int BYTES_FOR_REQUEST = 600;

    private record Answered(OpenRequest request, long endNanos) {}

    final ProtocolParser parser;
    final Protocol protocol;
    final Event.Request.Role role;
    private final Ledger ledger;
    private final boolean isTls;
    private final Map<Exchange, OpenRequest> open = new LinkedHashMap<>(2);
    private final List<Answered> held = new ArrayList<>(0);
    private final boolean mayBeAmidOthers;
    private boolean isInDoubt;
    private long ofRequests;
    private long footprint;

    /** The other end, which a TLS session may learn only later. */
    Supplier<String> peer;

    /** Whether the bytes that the parser is being given stand for some that were lost, so that their time is not known. */
    boolean isBlind;

    Conversation(Ledger ledger, Protocol protocol, Transfer first, Supplier<String> peer, boolean mayBeAmidOthers) {
        this.ledger = ledger;
        this.protocol = protocol;
        this.role = first.isWritten() ? Event.Request.Role.CLIENT : Event.Request.Role.SERVER;
        this.isTls = first.has(Abi.TRANSFER_PLAINTEXT);
        this.peer = peer;
        this.mayBeAmidOthers = mayBeAmidOthers;
        this.isInDoubt = !protocol.namesRequests();
        this.parser = protocol.parser(this);
    }

    boolean isFromClient(Transfer transfer) {
        return transfer.isWritten() == (role == Event.Request.Role.CLIENT);
    }

    @Override
    public boolean wantsPayloads() {
        return ledger.wantsPayloads;
    }

    /** A request is served by whoever reads the end of its head. In Go another goroutine can read the first byte. */
    @Override
    public void begin(Exchange exchange) {
        Origin first = exchange.began().origin();
        Origin origin =
                role == Event.Request.Role.CLIENT ? first : ledger.now.origin().withTimeNanos(first.timeNanos());
        if (isTls) {
            exchange.details().put("tls", new Value.Truth(true));
        }
        OpenRequest request = new OpenRequest(ledger.nextId(), exchange, origin, protocol.label(), role, peer);
        request.footprint = BYTES_FOR_REQUEST + exchange.footprint();
        open.put(exchange, request);
        ledger.parents.add(request);
        ofRequests += request.footprint;
        requireRoom();
    }

    @Override
    public void finish(Exchange exchange) {
        if (isBlind) {
            abandon(exchange, LOST);
            return;
        }
        OpenRequest request = take(exchange);
        ledger.parents.answered(request, Actor.of(ledger.now.origin()));
        if (isInDoubt) {
            held.add(new Answered(request, ledger.now.endNanos()));
        } else {
            ledger.report(request, ledger.now.endNanos(), Optional.empty());
        }
        if (held.size() > MOST_HELD && mayBeAmidOthers) {
            disown();
        }
    }

    @Override
    public void abandon(Exchange exchange, String reason) {
        ledger.report(take(exchange), ledger.now.endNanos(), Optional.of(reason));
    }

    private OpenRequest take(Exchange exchange) {
        OpenRequest request = requireNonNull(open.remove(exchange));
        ofRequests -= request.footprint;
        return request;
    }

    /** The parser has taken a whole transfer. */
    void settle() {
        confirm();
        requireRoom();
    }

    /** Reports what has been held back, if no more can be learnt by waiting. */
    void confirm() {
        if (!held.isEmpty() && (open.isEmpty() || !mayBeAmidOthers)) {
            held.forEach(answered -> ledger.report(answered.request, answered.endNanos, Optional.empty()));
            held.clear();
            isInDoubt = false;
        }
    }

    private void requireRoom() {
        long before = footprint;
        footprint = ofRequests + parser.footprint();
        if (!ledger.resize(before, footprint)) {
            throw new ParseStop(ParseStop.Cause.NO_ROOM);
        }
    }

    private void disown() {
        for (Answered answered : held) {
            answered.request.exchange.forgetResponse();
            ledger.report(answered.request, answered.endNanos, Optional.of(UNPAIRED));
        }
        held.clear();
    }

    /** Reports all that is open as unfinished. The conversation is of no use afterwards. */
    void end(String reason, long nanos) {
        disown();
        open.values().forEach(request -> ledger.report(request, nanos, Optional.of(reason)));
        open.clear();
        ledger.resize(footprint, 0);
    }
}
