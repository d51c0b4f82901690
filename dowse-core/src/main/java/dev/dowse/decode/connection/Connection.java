package dev.dowse.decode.connection;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.decode.protocol.Http2;
import dev.dowse.decode.protocol.Input;
import dev.dowse.decode.protocol.Moment;
import dev.dowse.decode.protocol.ParseStop;
import dev.dowse.decode.protocol.Protocol;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** A socket or a TLS session. It finds its protocol, and begins again at a later request whenever it falls out of step. */
final class Connection {
    static final String CLOSED = "the connection was closed";
    private static final String NO_PEER = "unknown";

    /** A connection is given up if its bytes change direction this often without a request. */
    private static final int MOST_TURNS = 64;

    /** The rest of a turn is not copied once this many transfers in a row have begun no request. */
    private static final int MOST_MISSES = 16;

    private static final int MOST_WAITING = 64;
    private static final int LONGEST_LOOK = 512;

    private final long id;
    private final Ledger ledger;
    private final LongConsumer dismissals;
    private final Recogniser recogniser = new Recogniser();
    private final Greeting greeting = new Greeting();

    /** The reads that have overtaken a write. */
    private final List<Transfer> waiting = new ArrayList<>(0);

    private @Nullable Conversation conversation;
    private @Nullable Datagrams datagrams;
    private long lastAnswerNanos;
    private long readUntil;
    private long writtenUntil;
    private int lastWrite;
    private int turn = -1;
    private int misses;
    private boolean mayBeAmidOthers;
    private boolean wasRecognised;
    private boolean wasUpgraded;
    private boolean isCounted;
    private boolean isDismissed;

    /** After a loss, whether it is a write or a read that has to bring a response before a request is believed. */
    private @Nullable Boolean awaitedDirection;

    String peer = NO_PEER;

    /** Of the first transfer of the process that has used it last. */
    Origin user;

    int turns;
    boolean isTcp;
    boolean isCipher;

    /** A session's socket, or a socket's session. */
    @Nullable
    Connection twin;

    Connection(Transfer first, Ledger ledger, LongConsumer dismissals, boolean mayBeAmidOthers) {
        this.id = first.connection();
        this.user = first.moment().origin();
        this.ledger = ledger;
        this.dismissals = dismissals;
        this.mayBeAmidOthers = mayBeAmidOthers;
    }

    void accept(Transfer transfer) {
        user = user.pid() == transfer.moment().origin().pid()
                ? user
                : transfer.moment().origin();
        if (peer.equals(NO_PEER)) {
            transfer.peer(ledger.chunks).ifPresent(found -> {
                peer = found.name();
                isTcp = found.isTcp();
            });
        }
        if (transfer.isWritten()) {
            take(transfer);
            if (!transfer.has(Abi.TRANSFER_CONTINUES)) {
                lastWrite = transfer.write();
                takeWaiting();
            }
        } else if (hasOvertaken(transfer) && waiting.size() < MOST_WAITING) {
            waiting.add(transfer.copy());
        } else {
            takeWaiting();
            take(transfer);
        }
    }

    private boolean hasOvertaken(Transfer read) {
        return read.write() != 0 && read.write() - lastWrite > 0 && !read.has(Abi.TRANSFER_CIPHER) && mayAnswer(read);
    }

    /**
     * What a server reads is not held back, since its requests have to be known before their children. But a client of
     * HTTP/2 can answer the end of a response with a reset, and what follows that keeps its order.
     */
    private boolean mayAnswer(Transfer read) {
        return !isServer()
                || !waiting.isEmpty()
                || (requireNonNull(conversation).protocol == Protocol.HTTP2
                        && Http2.mayReset(read.start(LONGEST_LOOK, ledger.chunks)));
    }

    private void takeWaiting() {
        waiting.forEach(this::take);
        waiting.clear();
    }

    private void take(Transfer transfer) {
        ledger.now = transfer.moment();
        if (transfer.size() > 0 && transfer.turn() != turn) {
            turns += turn < 0 ? 0 : 1;
            turn = transfer.turn();
            misses = 0;
        }
        if (transfer.has(Abi.TRANSFER_IO_URING)) {
            stop("io_uring moved the rest of it", transfer.moment().endNanos());
            count(Unread.Reason.IO_URING);
        } else if (transfer.has(Abi.TRANSFER_CIPHER)) {
            isCipher = true;
            stop("TLS followed", transfer.moment().endNanos());
        } else if (transfer.has(Abi.TRANSFER_DATAGRAM)) {
            takeDatagram(transfer);
        } else if (transfer.has(Abi.TRANSFER_ENDED)) {
            if (conversation != null && !conversation.isFromClient(transfer)) {
                serverEnded(conversation);
                stop(CLOSED, transfer.moment().endNanos());
            }
        } else if (transfer.size() > 0 && !isDismissed) {
            takeBytes(transfer);
        }
    }

    private void takeBytes(Transfer transfer) {
        long expected = transfer.isWritten() ? writtenUntil : readUntil;
        writtenUntil = transfer.isWritten() ? transfer.offset() + transfer.size() : writtenUntil;
        readUntil = transfer.isWritten() ? readUntil : transfer.offset() + transfer.size();
        if (conversation != null && transfer.offset() != expected) {
            bridge(conversation, transfer, transfer.offset() - expected);
        }
        if (awaitedDirection != null && awaitedDirection == transfer.isWritten()) {
            awaitedDirection = null;
        }
        try {
            if (conversation == null) {
                recognise(transfer);
            }
            Conversation talk = conversation;
            if (talk != null) {
                lastAnswerNanos = talk.isFromClient(transfer)
                        ? lastAnswerNanos
                        : transfer.moment().endNanos();
                transfer.feed(sideOf(talk, transfer), ledger.chunks);
                talk.settle();
            }
        } catch (ParseStop e) {
            // What could not be read may yet be answered.
            if (conversation != null && conversation.isFromClient(transfer)) {
                awaitedDirection = !transfer.isWritten();
            }
            stopFor(e.why(), transfer.moment().endNanos());
        }
    }

    private static Consumer<Input> sideOf(Conversation talk, Transfer transfer) {
        return talk.isFromClient(transfer) ? talk.parser::fromClient : talk.parser::fromServer;
    }

    /** Goes on across bytes that were not seen, which is possible only if they lie inside a body. */
    private void bridge(Conversation talk, Transfer next, long size) {
        talk.isBlind = true;
        try {
            if (size > 0) {
                sideOf(talk, next).accept(Input.hole(next.moment(), size));
                talk.isBlind = false;
            }
        } catch (ParseStop e) {
            // The parser needed some of those bytes.
        }
        if (talk.isBlind) {
            loseStep(next.moment().endNanos());
        }
    }

    /** Some bytes were not seen, or may not have been. */
    void loseStep(long nanos) {
        if (conversation == null) {
            return;
        } else if (conversation.protocol == Protocol.HTTP2) {
            dismiss(Unread.Reason.HTTP2_MIDWAY);
        }
        awaitedDirection = isServer();
        stop(Conversation.LOST, nanos);
    }

    private void recognise(Transfer transfer) {
        boolean greets = greeting.add(transfer, ledger.chunks);
        if (greets && recogniser.isInterruptedBy(transfer)) {
            return;
        }
        Recogniser.Found found = awaitedDirection == null
                ? recogniser.offer(transfer, ledger.chunks).orElse(null)
                : null;
        if (found != null) {
            Conversation talk = new Conversation(ledger, found.protocol(), transfer, () -> peer, mayBeAmidOthers);
            conversation = talk;
            wasRecognised = true;
            expectResponse(transfer);
            if (found.protocol() == Protocol.HTTP2) {
                talk.parser.fromServer(greeting.before(transfer, transfer.isWritten() ? readUntil : writtenUntil));
            }
            talk.parser.fromClient(found.earlier());
        } else if (Http2.isMidway(transfer.start(LONGEST_LOOK, ledger.chunks))) {
            dismiss(Unread.Reason.HTTP2_MIDWAY);
        } else if (turns >= MOST_TURNS) {
            isCounted |= wasUpgraded;
            dismiss(Unread.Reason.UNKNOWN);
        } else if (!greets && !recogniser.isUndecided() && ++misses == MOST_MISSES) {
            dismissals.accept(id << Abi.TURN_BITS | turn);
        }
    }

    /** The response is next in the other direction, whatever was lost or dismissed there before its request. */
    private void expectResponse(Transfer request) {
        if (request.isWritten()) {
            readUntil = waiting.isEmpty()
                    ? Math.max(readUntil, request.otherOffset())
                    : waiting.getFirst().offset();
        } else {
            writtenUntil = Math.max(writtenUntil, request.otherOffset());
        }
    }

    private void takeDatagram(Transfer transfer) {
        datagrams = datagrams == null ? new Datagrams(ledger) : datagrams;
        try {
            datagrams.take(transfer, peer);
        } catch (ParseStop e) {
            stopFor(e.why(), transfer.moment().endNanos());
        }
    }

    private void stopFor(ParseStop.Cause cause, long nanos) {
        if (conversation != null && cause != ParseStop.Cause.SURPLUS) {
            conversation.confirm();
        }
        stop(
                cause == ParseStop.Cause.SURPLUS ? Conversation.UNPAIRED : "its connection could not be read further",
                nanos);
        switch (cause) {
            case GARBAGE -> count(Unread.Reason.GARBAGE);
            case HOLE -> count(Unread.Reason.HOLE);
            case NO_ROOM -> dismiss(Unread.Reason.TOO_MUCH);
            case STREAM -> dismiss(Unread.Reason.STREAM);
            case UPGRADE -> wasUpgraded = true;
            case SURPLUS -> {}
        }
    }

    /** A response without a length has ended with the last bytes that came. */
    private void serverEnded(Conversation talk) {
        ledger.now = new Moment(ledger.now.origin(), lastAnswerNanos, false);
        talk.parser.serverEnded();
        talk.confirm();
    }

    private void stop(String reason, long nanos) {
        if (datagrams != null) {
            datagrams.end(reason, nanos);
        }
        if (conversation != null) {
            conversation.end(reason, nanos);
            conversation = null;
            mayBeAmidOthers = true;
            turns = 0;
        }
    }

    /** Ends what is open, since the connection has been closed, or its process or the trace has ended. */
    void end(String reason, long nanos) {
        takeWaiting();
        // A client that closes a socket may not have had all of its response, but a session shows no other end.
        if (conversation != null
                && !reason.equals(Outcome.Unfinished.TRACING_STOPPED)
                && (isServer() || twin != null)) {
            serverEnded(conversation);
        }
        stop(reason, nanos);
        if (!wasRecognised && !isCipher && datagrams == null && turns > 0) {
            count(Unread.Reason.UNKNOWN);
        }
    }

    /** Whether a session has begun with a write that is no request, after one read of its socket and no handshake. */
    boolean hasAnsweredUnseenRead() {
        return conversation == null && !isCounted && twin != null && twin.turns == 1 && !recogniser.isUndecided();
    }

    boolean isServer() {
        return conversation != null && conversation.role == Event.Request.Role.SERVER;
    }

    /** Has the BPF programs send no more of this connection than its end. */
    private void dismiss(Unread.Reason reason) {
        count(reason);
        isDismissed = true;
        dismissals.accept(id << Abi.TURN_BITS | Abi.EVERY_TURN);
    }

    void count(Unread.Reason reason) {
        if (!isCounted) {
            isCounted = true;
            ledger.unread.add(reason, user.comm() + "/" + user.pid() + " with " + peer);
        }
    }
}
