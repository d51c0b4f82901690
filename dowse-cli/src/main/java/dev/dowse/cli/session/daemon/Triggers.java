package dev.dowse.cli.session.daemon;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Outcome;
import dev.dowse.event.Printable;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.IntPredicate;

/** Takes a snapshot for each event of a trace that holds only triggers, and when a target dies of a signal. */
public final class Triggers implements Consumer<Event> {
    /** The most snapshots to take, so that a trigger that fires all the time cannot fill the disk. */
    private static final int MOST = 100;

    private static final Duration APART = Duration.ofSeconds(1);

    /** The signals of a crash. Others are the usual way to end a process, and count only for one that was named. */
    private static final Set<String> CRASHES =
            Set.of("SIGSEGV", "SIGBUS", "SIGILL", "SIGFPE", "SIGABRT", "SIGSYS", "SIGTRAP");

    private final Snapshots snapshots;
    private final IntPredicate isNamed;
    private final Consumer<String> messages;
    private long lastNanos = System.nanoTime() - APART.toNanos();
    private int count;
    private boolean hasSeenDeath;

    public Triggers(Snapshots snapshots, IntPredicate isNamed, Consumer<String> messages) {
        this.snapshots = snapshots;
        this.isNamed = isNamed;
        this.messages = messages;
    }

    /** How many snapshots it has taken. */
    public int count() {
        return count;
    }

    /** Whether a process that was named has died of a signal. */
    public boolean hasSeenDeath() {
        return hasSeenDeath;
    }

    @Override
    public void accept(Event event) {
        switch (event) {
            case Event.Syscall call -> ended(call.origin(), call.name(), call.outcome());
            case Event.Call call -> ended(call.origin(), call.name(), call.outcome());
            case Event.Probe probe -> fire(probe.origin(), 0, "reached " + probe.name());
            case Event.Return done -> fire(done.origin(), 0, "returned from " + done.name());
            case Event.Fault fault -> fire(fault.origin(), 0, "took a page fault");
            case Event.Request request -> {
                if (!request.unfinished().equals(Optional.of(Outcome.Unfinished.TRACING_STOPPED))) {
                    String verb = request.role() == Event.Request.Role.SERVER ? "served " : "made ";
                    fire(
                            request.origin(),
                            request.elapsedNanos(),
                            verb + Printable.of(request.name()) + took(request.durationNanos()));
                }
            }
            case Event.Exit exit -> exit.signal().ifPresent(signal -> died(exit.origin(), signal));
            case Event.Notice(String message) -> messages.accept(message);
            case Event.Lost loss
            when count < MOST -> messages.accept("triggers may have been missed: " + loss.reason());
            case Event.Pending _,
                    Event.Lifecycle _,
                    Event.Time _,
                    Event.Stall _,
                    Event.Lost _,
                    Event.Summary _,
                    Event.Profile _,
                    Event.Report _ -> {}
        }
    }

    private void ended(Origin origin, String name, Outcome outcome) {
        OptionalLong nanos = outcome.durationNanos();
        if (!outcome.equals(new Outcome.Unfinished(Outcome.Unfinished.TRACING_STOPPED))) {
            fire(origin, nanos.orElse(0), "called " + name + took(nanos));
        }
    }

    private static String took(OptionalLong nanos) {
        return nanos.isEmpty() ? "" : String.format(Locale.ROOT, ", which took %.3f ms", nanos.getAsLong() / 1e6);
    }

    private void died(Origin origin, String signal) {
        if (isNamed.test(origin.pid())) {
            hasSeenDeath = true;
            take(origin, "died of " + signal);
        } else if (CRASHES.contains(signal)) {
            fire(origin, 0, "died of " + signal);
        }
    }

    /**
     * Takes a snapshot, unless the event ended before the last one and so is in it. Soon after a snapshot, it first
     * waits until the next is allowed.
     */
    private void fire(Origin origin, long durationNanos, String what) {
        if (count < MOST && origin.timeNanos() + durationNanos - lastNanos > 0) {
            LockSupport.parkNanos(lastNanos + APART.toNanos() - System.nanoTime());
            take(origin, what);
            if (count == MOST) {
                messages.accept("triggers have taken " + MOST + " snapshots, and take no more until the next start");
            }
        }
    }

    private void take(Origin origin, String what) {
        lastNanos = System.nanoTime();
        count++;
        try {
            messages.accept(snapshots.take(origin.comm() + "/" + origin.tid() + " " + what));
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
