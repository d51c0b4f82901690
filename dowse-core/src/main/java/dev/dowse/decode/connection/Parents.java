package dev.dowse.decode.connection;

import dev.dowse.event.Event;
import dev.dowse.stage.OpenRequests;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Knows who has which requests open, and so for which served request another is made. It never guesses. */
final class Parents implements OpenRequests {
    /** A process hands its requests from thread to thread if one in this many has been answered by another. */
    private static final int HANDED_ON_SHARE = 16;

    private static final int MOST_LISTED = 64;
    private static final int MOST_ENDED = 4096;

    private static final class Server {
        int open;
        long answered;
        long handedOn;
    }

    private record Holder(Actor actor, Event.Request.Role role) {}

    private record Trace(int pid, String id) {}

    /**
     * The served request of an actor that has ended last.
     *
     * @param served empty if it may have been handed from thread to thread
     * @param earlierEndNanos when the one before it ended
     */
    private record Ended(Optional<Served> served, long startNanos, long endNanos, long earlierEndNanos) {}

    private final Map<Long, OpenRequest> byId = new HashMap<>();
    private final Map<Holder, SequencedSet<OpenRequest>> byHolder = new HashMap<>();
    private final Map<Trace, SequencedSet<OpenRequest>> byTrace = new HashMap<>();
    private final Map<Integer, Server> servers = new HashMap<>();
    private final SequencedMap<Actor, Ended> lastEnded = new LinkedHashMap<>();

    void add(OpenRequest request) {
        if (request.isServed()) {
            servers.computeIfAbsent(request.actor.pid(), _ -> new Server()).open++;
            traceOf(request).ifPresent(trace -> add(byTrace, trace, request));
        } else {
            traceOf(request)
                    .flatMap(trace -> only(byTrace.get(trace), request))
                    .or(() -> servedBy(request))
                    .ifPresent(request::setParent);
        }
        byId.put(request.id, request);
        add(byHolder, new Holder(request.actor, request.role), request);
    }

    /** The only request that the maker of another is serving, unless the maker may be working for somebody else's. */
    private Optional<OpenRequest> servedBy(OpenRequest child) {
        return only(byHolder.get(new Holder(child.actor, Event.Request.Role.SERVER)), child)
                .filter(this::isKept);
    }

    /** Whether a served request can be taken to stay with the thread that has read it. */
    private boolean isKept(OpenRequest request) {
        Server server = servers.get(request.actor.pid());
        String thread = request.origin.comm();
        boolean runsTasks = thread.startsWith("ForkJoinPool") || thread.startsWith("tokio-");
        return server == null
                || server.open == 1
                || !request.actor.isThread()
                || (!runsTasks && server.handedOn * HANDED_ON_SHARE <= server.answered);
    }

    /** Notes who has written the last of a served request's response. */
    void answered(OpenRequest request, Actor writer) {
        Server server = servers.get(request.actor.pid());
        if (server != null && request.isServed()) {
            server.answered++;
            server.handedOn += writer.equals(request.actor) ? 0 : 1;
        }
    }

    /** Takes a request out, and gives its parent if that is still open. */
    @Nullable
    OpenRequest remove(OpenRequest request, long endNanos) {
        byId.remove(request.id);
        remove(byHolder, new Holder(request.actor, request.role), request);
        if (request.isServed()) {
            noteEnd(request, endNanos);
            traceOf(request).ifPresent(trace -> remove(byTrace, trace, request));
            Optional.ofNullable(servers.get(request.actor.pid())).ifPresent(server -> server.open--);
        }
        return byId.get(request.parent);
    }

    private void noteEnd(OpenRequest request, long endNanos) {
        Ended earlier = lastEnded.remove(request.actor);
        long earlierEnd = earlier == null ? 0 : Math.max(earlier.endNanos, earlier.earlierEndNanos);
        lastEnded.put(
                request.actor, new Ended(servedIfKept(request), request.origin.timeNanos(), endNanos, earlierEnd));
        if (lastEnded.size() > MOST_ENDED) {
            lastEnded.pollFirstEntry();
        }
    }

    private Optional<Served> servedIfKept(OpenRequest request) {
        return isKept(request) ? Optional.of(new Served(request.id, request.trace)) : Optional.empty();
    }

    /** A call that writes a response outlasts its request, so the request that has ended last is a candidate too. */
    @Override
    public Optional<Served> servedAt(int pid, int tid, long goroutine, long nanos) {
        Actor actor = Actor.of(pid, tid, goroutine);
        Ended last = lastEnded.get(actor);
        List<OpenRequest> open = begunBy(byHolder.get(new Holder(actor, Event.Request.Role.SERVER)), nanos);
        if (last != null && last.earlierEndNanos > nanos) {
            return Optional.empty();
        } else if (last != null && last.startNanos <= nanos && nanos < last.endNanos) {
            return last.served.filter(_ -> open.isEmpty());
        }
        return open.size() == 1 ? servedIfKept(open.getFirst()) : Optional.empty();
    }

    void processEnded(int pid) {
        servers.remove(pid);
    }

    @Override
    public Held of(int pid, int tid, long goroutine, Event.Request.Role role) {
        SequencedSet<OpenRequest> open = byHolder.get(new Holder(Actor.of(pid, tid, goroutine), role));
        if (open == null) {
            return Held.NONE;
        }
        List<Event.Request> listed =
                open.stream().limit(MOST_LISTED).map(OpenRequest::soFar).toList();
        return new Held(listed, open.size() <= MOST_LISTED && (!open.getFirst().isServed() || isKept(open.getFirst())));
    }

    @Override
    public Optional<Event.Request> withId(long id) {
        return Optional.ofNullable(byId.get(id)).map(OpenRequest::soFar);
    }

    private static Optional<Trace> traceOf(OpenRequest request) {
        return request.exchange.trace().map(context -> new Trace(request.actor.pid(), context.traceId()));
    }

    /** A child is known only when its write has returned, so requests that have begun since it did are no candidates. */
    private static Optional<OpenRequest> only(@Nullable SequencedSet<OpenRequest> some, OpenRequest child) {
        List<OpenRequest> earlier = begunBy(some, child.origin.timeNanos());
        return earlier.size() == 1 ? Optional.of(earlier.getFirst()) : Optional.empty();
    }

    /** Up to two of the requests that had begun by a time. */
    private static List<OpenRequest> begunBy(@Nullable SequencedSet<OpenRequest> some, long nanos) {
        return some == null
                ? List.of()
                : some.stream()
                        .filter(request -> request.origin.timeNanos() <= nanos)
                        .limit(2)
                        .toList();
    }

    private static <K> void add(Map<K, SequencedSet<OpenRequest>> index, K key, OpenRequest request) {
        index.computeIfAbsent(key, _ -> new LinkedHashSet<>(2)).add(request);
    }

    private static <K> void remove(Map<K, SequencedSet<OpenRequest>> index, K key, OpenRequest request) {
        Set<OpenRequest> some = index.get(key);
        if (some != null && some.remove(request) && some.isEmpty()) {
            index.remove(key);
        }
    }
}
