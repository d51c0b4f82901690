package dev.dowse.stage.leaks;

import dev.dowse.event.Event;
import dev.dowse.event.Frame;
import dev.dowse.event.LeakReport;
import dev.dowse.event.Stack;
import dev.dowse.event.stream.DistinctStacks;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.request.Mode;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Makes each {@link LeakReport} of what the BPF programs have found held. What a process holds as it ends has leaked. */
public final class LeakFinder extends Stage {
    private static final int MOST_STACKS = 1 << 17;

    private static final Stack NOT_SEEN =
            new Stack(List.of(), Optional.of("got without a syscall that gives descriptors"), List.of());

    private final int sampledBytes;
    private final Feed feed;
    private final DistinctStacks stacks = new DistinctStacks(MOST_STACKS);

    /** Their ids may have gone to other processes. */
    private final Set<Integer> ended = new HashSet<>();

    private LeakTally present = new LeakTally(stacks);
    private LeakTally previous = new LeakTally(stacks);
    private long previousNanos;

    public LeakFinder(Mode.Leaks mode, Feed feed, EventSink next) {
        super(next);
        this.sampledBytes = mode.sampledBytes();
        this.feed = feed;
        this.previousNanos = feed.startNanos();
    }

    /** Only a call that was cut short is sent, and that has taken nothing. */
    @Override
    public void span(SpanView span) {}

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Exit exit) {
            ended.add(exit.origin().pid());
        } else if (!(event instanceof Event.InThread)) {
            next.event(event);
        }
    }

    /** A block that is smaller than the period of sampling stands for as many as fill that. */
    public void addBlock(Held block) {
        long bytes = Math.max(block.bytes(), sampledBytes);
        present.add(LeakReport.Resource.BLOCK, block, block.bytes() == 0 ? 1 : (double) bytes / block.bytes(), bytes);
    }

    /** The loader's mappings are the program itself. */
    public void addMapping(Held mapping) {
        List<Frame> frames = mapping.stack().frames();
        boolean isLoaders = !frames.isEmpty()
                && (isIn(frames.getFirst(), "ld-linux") || frames.stream().allMatch(frame -> isIn(frame, "ld-musl")));
        if (!isLoaders) {
            present.add(LeakReport.Resource.MAPPING, mapping, 1, mapping.bytes());
        }
    }

    private static boolean isIn(Frame frame, String module) {
        return frame.module().filter(name -> name.startsWith(module)).isPresent();
    }

    public void addDescriptors(Collection<Held> descriptors) {
        descriptors.forEach(descriptor -> present.add(LeakReport.Resource.DESCRIPTOR, descriptor, 1, 0));
    }

    /**
     * Corrects a process's descriptors by what it has open now. io_uring closes and opens without a syscall, and so does a
     * thread that is not a target. A driver's ioctl can give a descriptor too.
     *
     * @param unexplained the numbers that have come into use, though no syscall gave them
     */
    public void reconcile(int pid, Map<Integer, Held> descriptors, Set<Integer> unexplained, long nanos) {
        Map<Integer, String> open =
                ended.contains(pid) ? null : feed.inspector().descriptors(pid).orElse(null);
        if (open == null) {
            return;
        }
        descriptors.keySet().retainAll(open.keySet());
        open.forEach((number, name) -> {
            Held held = descriptors.get(number);
            if (unexplained.contains(number)) {
                descriptors.put(number, new Held(NOT_SEEN, nanos, 0, name, false));
            } else if (held != null && (held.name().isEmpty() || held.name().startsWith(".../"))) {
                descriptors.put(number, held.named(name));
            }
        });
    }

    /** Gives the report of what has been added since the last. */
    public void report(long nanos, boolean isLast) throws IOException {
        long since = isLast ? feed.startNanos() : previousNanos;
        List<LeakReport.Leak> leaks = present.leaks(nanos, isLast ? new LeakTally(stacks) : previous, nanos - since);
        next.event(new LeakReport(feed.startNanos(), nanos, isLast, sampledBytes > 0, leaks, present.doubted()));
        previous = present;
        previousNanos = nanos;
        present = new LeakTally(stacks);
    }
}
