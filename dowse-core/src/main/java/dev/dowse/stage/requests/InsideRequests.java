package dev.dowse.stage.requests;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.plan.RequestChoice;
import dev.dowse.request.Request;
import dev.dowse.stage.OpenRequests;
import dev.dowse.stage.Stage;
import dev.dowse.wording.Durations;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * Keeps only what a thread or a goroutine does while it serves or awaits some requests. Where it has others open too, its
 * time could be theirs, and is left out. If a filter needs a request's end, its events wait for that.
 */
public final class InsideRequests extends Stage {
    private static final int MOST_WAITING = 1 << 18;
    private static final String SEVERAL = "several requests";

    /** Whose an event is. */
    private sealed interface Owner {
        record Taken(String route) implements Owner {}

        record Undecided(Event.Request request) implements Owner {}

        enum Other implements Owner {
            NOBODY,
            UNCLEAR
        }
    }

    private final RequestChoice choice;
    private final OpenRequests open;
    private final long longWait;
    private final boolean wantsShortWaits;
    private final Map<Long, List<Event>> waiting = new HashMap<>();
    private int waitingCount;
    private long overflow;
    private long unclearEvents;
    private long unclearNanos;
    private boolean hasTaken;
    private boolean hasStopped;

    public InsideRequests(Request request, OpenRequests open, EventSink next) {
        super(next);
        this.choice = new RequestChoice(
                request.selection().insideRequests(), request.details().payloads());
        this.open = open;
        this.longWait = request.time().longWaits().map(Duration::toNanos).orElse(Long.MAX_VALUE);
        this.wantsShortWaits = request.time().offCpu();
    }

    @Override
    public void span(SpanView span) throws IOException {
        Owner owner = ownerOf(span.pid(), span.tid(), span.goroutine(), span.timeNanos());
        if (owner instanceof Owner.Taken && !span.isPending()) {
            span.forgetPending();
            next.span(span);
        } else if (owner == Owner.Other.UNCLEAR) {
            unclearEvents++;
        }
    }

    @Override
    public void event(Event event) throws IOException {
        switch (event) {
            case Event.Request request -> ended(request);
            case Event.Lifecycle _, Event.Unsampled _ -> next.event(event);
            case Event.InThread inThread -> {
                Origin origin = inThread.origin();
                give(
                        event,
                        ownerOf(origin.pid(), origin.tid(), origin.goroutine().orElse(0), origin.timeNanos()));
            }
            case Event.Lost _, Event.Notice _, Event.Summary _, Event.Profile _, Event.Report _ -> next.event(event);
        }
    }

    private void ended(Event.Request request) throws IOException {
        List<Event> own = waiting.getOrDefault(request.id(), List.of());
        waiting.remove(request.id());
        waitingCount -= own.size();
        if (choice.takes(request)) {
            hasTaken = true;
            for (Event event : own) {
                pass(event, request.route());
            }
            next.event(request);
        } else if (request.parent().isPresent()) {
            give(
                    request,
                    open.withId(request.parent().getAsLong()).map(this::ownerOf).orElse(Owner.Other.NOBODY));
        }
    }

    private Owner ownerOf(Event.Request only) {
        return choice.takesAtOnce(only)
                ? new Owner.Taken(only.route())
                : choice.mayTakeLater(only) ? new Owner.Undecided(only) : Owner.Other.NOBODY;
    }

    private Owner ownerOf(int pid, int tid, long goroutine, long nanos) {
        Owner served = ownerAmong(open.of(pid, tid, goroutine, Event.Request.Role.SERVER), nanos);
        Owner made = served instanceof Owner.Taken
                ? served
                : ownerAmong(open.of(pid, tid, goroutine, Event.Request.Role.CLIENT), nanos);
        return made instanceof Owner.Taken || served == Owner.Other.NOBODY ? made : served;
    }

    private Owner ownerAmong(OpenRequests.Held held, long nanos) {
        List<Owner> owners = held.requests().stream()
                .filter(request -> request.origin().timeNanos() <= nanos)
                .map(this::ownerOf)
                .distinct()
                .toList();
        if (owners.stream().allMatch(owner -> owner == Owner.Other.NOBODY)) {
            return Owner.Other.NOBODY;
        } else if (held.isCertain() && owners.size() == 1) {
            return owners.getFirst();
        }
        boolean areAllTaken = owners.stream().allMatch(Owner.Taken.class::isInstance);
        return held.isCertain() && areAllTaken ? new Owner.Taken(SEVERAL) : Owner.Other.UNCLEAR;
    }

    private void give(Event event, Owner owner) throws IOException {
        switch (owner) {
            case Owner.Taken(String route) -> pass(event, route);
            case Owner.Undecided _ when waitingCount == MOST_WAITING -> overflow++;
            case Owner.Undecided(Event.Request request) -> {
                waiting.computeIfAbsent(request.id(), _ -> new ArrayList<>()).add(event);
                waitingCount++;
            }
            case Owner.Other other -> {
                if (other == Owner.Other.UNCLEAR) {
                    unclearEvents++;
                    unclearNanos += event instanceof Event.Sample sample
                            ? sample.cpuNanos()
                            : event instanceof Event.OffCpu wait ? wait.durationNanos() : 0;
                }
            }
        }
    }

    /** Every wait comes singly, so that it can be placed. The short ones are made sums again here. */
    private void pass(Event event, String route) throws IOException {
        if (event instanceof Event.Sample sample) {
            next.event(new Event.Sample(sample.origin().withInside(route), sample.cpuNanos()));
        } else if (!(event instanceof Event.OffCpu wait)) {
            next.event(event);
        } else if (wait.durationNanos() >= longWait) {
            next.event(new Event.OffCpu(
                    wait.origin().withInside(route), wait.cause(), wait.durationNanos(), wait.runnableNanos()));
        } else if (wantsShortWaits) {
            next.event(new Event.ShortWaits(
                    wait.origin().withInside(route), wait.cause(), 1, wait.durationNanos(), wait.runnableNanos()));
        }
    }

    /** Says, once, what was left out. Call it after the last request. */
    public void stop() throws IOException {
        if (hasStopped) {
            return;
        }
        hasStopped = true;
        if (overflow > 0) {
            next.event(new Event.Lost(
                    "too many events were waiting for their requests to end", OptionalLong.of(overflow)));
        }
        if (unclearEvents > 0) {
            String amount = unclearNanos > 0 ? Durations.format(unclearNanos) : unclearEvents + " events";
            next.event(new Event.Notice("left out " + amount + " in which a thread had other requests open too, since"
                    + " nothing shows for which it was working"));
        }
        if (!hasTaken) {
            next.event(new Event.Notice(
                    "no request was one of those to stay inside; a summary of 'requests' shows which there are"));
        }
    }
}
