package dev.dowse.stage.leaks;

import dev.dowse.event.Event;
import dev.dowse.event.LeakReport;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.event.stream.DistinctStacks;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.request.Mode;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Gives each {@link LeakReport}. The BPF programs pair the blocks, which are many. Mappings and descriptors are paired
 * here, from their syscalls. What a process holds as it ends has leaked, and what it held before an exec has not.
 */
public final class LeakFinder extends Stage {
    private static final int MOST_STACKS = 1 << 17;

    private static final class Holdings {
        final HeldMappings mappings = new HeldMappings();
        final HeldDescriptors descriptors = new HeldDescriptors();
    }

    private final int sampledBytes;
    private final Feed feed;
    private final DistinctStacks stacks = new DistinctStacks(MOST_STACKS);
    private final Map<Integer, Holdings> processes = new HashMap<>();

    /** When each process last called exec. */
    private final Map<Integer, Long> execs = new HashMap<>();

    /** The mappings and descriptors of the processes that have ended. */
    private final LeakTally ofEnded = new LeakTally(stacks);

    private @Nullable LeakTally present;
    private LeakTally previous = new LeakTally(stacks);
    private long previousNanos;
    private int losses;

    public LeakFinder(Mode.Leaks mode, Feed feed, EventSink next) {
        super(next);
        this.sampledBytes = mode.sampledBytes();
        this.feed = feed;
        this.previousNanos = feed.startNanos();
    }

    private Holdings of(int pid) {
        return processes.computeIfAbsent(pid, _ -> new Holdings());
    }

    @Override
    public void span(SpanView span) {
        String name = span.name().text();
        boolean releases = name.startsWith("close") || name.equals("munmap");
        if (span.kind() != SpanView.Kind.SYSCALL || (span.unfinished() != null && !releases)) {
            return;
        }
        Value.Struct arguments = ValueBuilder.fields(span::arguments);
        // A release that the end of tracing has cut counts as made.
        Optional<Value> result = span.failure() != null
                ? Optional.empty()
                : Optional.of(span.unfinished() == null ? ValueBuilder.value(span::result) : new Value.Signed(0));
        Stack stack = Objects.requireNonNullElseGet(
                span.stack(), () -> new Stack(List.of(), Optional.of("no stack was taken"), List.of()));
        Held taken = new Held(stack, span.endNanos(), 0, "", losses);
        if (!name.equals("mmap") && !name.equals("munmap") && !name.equals("mremap")) {
            of(span.pid()).descriptors.accept(name, arguments, result, span.timeNanos(), taken);
        } else if (result.isPresent()) {
            of(span.pid())
                    .mappings
                    .accept(name, arguments, result.get().asLong().orElse(0), span.timeNanos(), taken);
        }
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Exec exec) {
            processes.remove(exec.origin().pid());
            execs.put(exec.origin().pid(), exec.origin().timeNanos());
        } else if (event instanceof Event.Exit exit) {
            Optional.ofNullable(processes.remove(exit.origin().pid())).ifPresent(ended -> add(ended, ofEnded));
        } else if (!(event instanceof Event.InThread)) {
            next.event(event);
        }
    }

    /** Takes the descriptors that a process had open as tracing stopped, and not as it began. */
    public void endWith(int pid, List<Integer> descriptors) {
        if (!execs.containsKey(pid)) {
            of(pid).descriptors.endWith(descriptors);
        }
    }

    /** Says that a syscall may have been lost, which may have given back any mapping or descriptor so far. */
    public void doubtSyscalls() {
        losses++;
    }

    private void add(Holdings process, LeakTally tally) {
        process.mappings
                .all
                .values()
                .forEach(held -> tally.add(LeakReport.Resource.MAPPING, held, 1, held.bytes(), held.losses() < losses));
        process.descriptors
                .all
                .values()
                .forEach(held -> tally.add(LeakReport.Resource.DESCRIPTOR, held, 1, 0, held.losses() < losses));
    }

    private LeakTally present() {
        if (present == null) {
            present = ofEnded.copy();
        }
        return present;
    }

    /** Takes a block for the next report. One that is smaller than the period of sampling stands for as many as fill that. */
    public void addBlock(int pid, Stack stack, long size, long time, boolean isDoubted) {
        if (time >= execs.getOrDefault(pid, 0L)) {
            long bytes = Math.max(size, sampledBytes);
            present()
                    .add(
                            LeakReport.Resource.BLOCK,
                            new Held(stack, time, size, "", 0),
                            size == 0 ? 1 : (double) bytes / size,
                            bytes,
                            isDoubted);
        }
    }

    /** Gives the report of the blocks that have been added since the last, with the mappings and descriptors. */
    public void report(long nanos, boolean isLast) throws IOException {
        LeakTally tally = present();
        processes.forEach((pid, process) -> {
            // The events of an interval are behind the process.
            if (isLast) {
                feed.inspector().descriptors(pid).ifPresent(open -> process.descriptors.reconcile(open, nanos, losses));
            }
            add(process, tally);
        });
        long since = isLast ? feed.startNanos() : previousNanos;
        List<LeakReport.Leak> leaks = tally.leaks(nanos, isLast ? new LeakTally(stacks) : previous, nanos - since);
        next.event(new LeakReport(feed.startNanos(), nanos, isLast, sampledBytes > 0, leaks, tally.doubted()));
        previous = tally;
        previousNanos = nanos;
        present = null;
    }
}
