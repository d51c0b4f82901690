package dev.dowse.stage.diff;

import dev.dowse.event.Activity;
import dev.dowse.event.Diff;
import dev.dowse.event.Event;
import dev.dowse.event.FlameGraph;
import dev.dowse.event.Stack;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.ThreadProfile;
import dev.dowse.event.profile.RowNames;
import dev.dowse.stage.profile.Stalls;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;

/** What one recording adds up to. It takes the events of its summary and of its profile, with those of its processes. */
public final class Digest implements Consumer<Event> {
    /** A wait that is all of a thread's time but for this part of it only measures the recording's length. */
    private static final int STILL_PART = 100;

    record Item(Diff.Of of, String name) {}

    record Amount(long count, long nanos) {
        static final Amount NONE = new Amount(0, 0);

        Amount plus(Amount other) {
            return new Amount(count + other.count, nanos + other.nanos);
        }
    }

    final Map<Item, Amount> amounts = new HashMap<>();

    /** The waits in which some thread has spent the whole recording. */
    final Map<Item, Amount> stillWaits = new HashMap<>();

    final List<FlameGraph.Tower> timeTowers = new ArrayList<>();
    final List<FlameGraph.Tower> eventTowers = new ArrayList<>();
    long lengthNanos;
    private int command;
    private boolean hasSeenProcess;
    private boolean hasCommandEnded;

    /** Whether the recording is of a command from its start to its end, and so of a piece of work and not of time. */
    boolean isOfWholeCommand() {
        return hasCommandEnded;
    }

    @Override
    public void accept(Event event) {
        if (event instanceof Event.Summary summary) {
            lengthNanos = summary.endNanos() - summary.startNanos();
            summary.rows().forEach(this::add);
        } else if (event instanceof Event.Profile profile) {
            lengthNanos = profile.endNanos() - profile.startNanos();
            RowNames names = new RowNames();
            profile.threads().forEach(thread -> thread.rows().forEach(row -> add(row, names)));
        } else if (event instanceof Event.Lifecycle change) {
            command = !hasSeenProcess && change instanceof Event.Exec
                    ? change.origin().pid()
                    : command;
            hasSeenProcess = true;
            hasCommandEnded |= change instanceof Event.Exit && change.origin().pid() == command;
        }
    }

    /** A server's loop spends in its poll whatever time is left, so a slower server would seem to have a faster poll. */
    private boolean isIdling(String syscall) {
        return !hasCommandEnded && Stalls.isPoll(syscall);
    }

    /** An event is named without its file, since two builds are seldom at one path. */
    private void add(SummaryRow row) {
        long nanos = isIdling(row.name())
                ? 0
                : row.times().map(SummaryRow.Times::total).orElse(0L);
        amounts.merge(new Item(Diff.Of.EVENT, row.label()), new Amount(row.count(), nanos), Amount::plus);
        Stack stack =
                row.caller().map(SummaryRow.Caller::stack).orElse(new Stack(List.of(), Optional.empty(), List.of()));
        eventTowers.add(
                new FlameGraph.Tower("events", stack, List.of("[" + row.label() + "]"), nanos, OptionalLong.empty()));
    }

    /** Time spent waiting for a CPU, or for work, says more of the machine and the load than of the program. */
    private void add(ThreadProfile.Row row, RowNames names) {
        if (row.activity() == Activity.RUNNABLE
                || row.count() == 0
                || names.waitsForWork(row)
                || (row.activity().isBlocked()
                        && row.cause().syscall().filter(this::isIdling).isPresent())) {
            return;
        }
        boolean runs = row.activity() == Activity.RUNNING;
        Item item = runs
                ? new Item(Diff.Of.FUNCTION, names.function(row.stack()))
                : new Item(Diff.Of.WAIT, names.wait(row));
        Amount amount = new Amount(row.count(), row.nanos());
        amounts.merge(item, amount, Amount::plus);
        if (!runs && row.count() == 1 && row.nanos() >= lengthNanos - lengthNanos / STILL_PART) {
            stillWaits.merge(item, amount, Amount::plus);
        }
        timeTowers.add(new FlameGraph.Tower(
                "threads",
                row.stack(),
                runs ? List.of() : List.of("[" + names.activity(row) + "]"),
                row.nanos(),
                OptionalLong.empty()));
    }
}
