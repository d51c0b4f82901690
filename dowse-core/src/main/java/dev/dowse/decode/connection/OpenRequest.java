package dev.dowse.decode.connection;

import dev.dowse.decode.protocol.Exchange;
import dev.dowse.event.Event;
import dev.dowse.event.Frame;
import dev.dowse.event.Origin;
import dev.dowse.event.TraceContext;
import dev.dowse.event.Value;
import dev.dowse.event.profile.Provenance;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A request that has not been reported yet, with those that have been made for it. */
final class OpenRequest {
    private static final int MOST_KINDS = 64;
    private static final Kind OTHERS = new Kind("", "(other requests)", Optional.empty());

    private record Kind(String protocol, String name, Optional<String> caller) {}

    final long id;
    final Exchange exchange;
    final Origin origin;
    final Actor actor;
    final Event.Request.Role role;
    private final String protocol;
    private final Supplier<String> peer;
    private Map<Kind, Event.Request.Children> children = Map.of();
    private Event.@Nullable Request soFar;

    /** The id of the request that this one was made for, or 0. */
    long parent;

    /** The distributed trace that it is in: its parent's if it has a parent, and otherwise its own. */
    Optional<TraceContext> trace;

    /** How many bytes it is counted as. */
    int footprint;

    OpenRequest(
            long id,
            Exchange exchange,
            Origin origin,
            String protocol,
            Event.Request.Role role,
            Supplier<String> peer) {
        this.id = id;
        this.exchange = exchange;
        this.origin = origin;
        this.actor = Actor.of(origin);
        this.protocol = protocol;
        this.role = role;
        this.peer = peer;
        this.trace = exchange.trace();
    }

    boolean isServed() {
        return role == Event.Request.Role.SERVER;
    }

    void setParent(OpenRequest served) {
        parent = served.id;
        trace = served.trace.map(TraceContext::ofChild);
    }

    void fold(Event.Request child) {
        children = children.isEmpty() ? new LinkedHashMap<>() : children;
        Kind own = new Kind(
                child.protocol(), child.route(), child.origin().stack().flatMap(stack -> callerIn(stack.frames())));
        Kind kind = children.size() < MOST_KINDS || children.containsKey(own) ? own : OTHERS;
        children.merge(
                kind,
                new Event.Request.Children(kind.protocol, kind.name, 1, child.elapsedNanos(), kind.caller),
                (sum, one) -> new Event.Request.Children(
                        sum.protocol(),
                        sum.name(),
                        sum.count() + 1,
                        sum.totalNanos() + one.totalNanos(),
                        sum.caller()));
    }

    private static Optional<String> callerIn(List<Frame> frames) {
        return Provenance.callerIn(frames)
                .map(frame -> frame.label()
                        + frame.source().map(source -> " (" + source + ")").orElse(""));
    }

    /** The request as it was known when it began. */
    Event.Request soFar() {
        if (soFar == null) {
            soFar = event(origin.timeNanos(), Optional.of("it has only begun"), false);
        }
        return soFar;
    }

    Event.Request event(long endNanos, Optional<String> unfinished, boolean isFolded) {
        trace.ifPresent(context -> exchange.details().putAll(context.fields().fields()));
        return new Event.Request(
                origin,
                id,
                parent == 0 ? OptionalLong.empty() : OptionalLong.of(parent),
                protocol,
                role,
                exchange.name(),
                exchange.status(),
                peer.get(),
                Math.max(0, endNanos - origin.timeNanos()),
                unfinished,
                new Value.Struct(exchange.details()),
                List.copyOf(children.values()),
                isFolded);
    }
}
