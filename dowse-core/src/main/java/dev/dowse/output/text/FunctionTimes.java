package dev.dowse.output.text;

import dev.dowse.event.Activity;
import dev.dowse.event.Frame;
import dev.dowse.event.profile.Provenance;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Adds up a profile's time by function, and chooses the functions that say most about it. */
final class FunctionTimes {
    /** The part of the lines that is kept for functions whose time is in those that they call. */
    private static final int CALLERS_PART = 4;

    /** Time in a function itself, and with what it has called. */
    static final class Time {
        long self;
        long total;

        /** The time for which it was the innermost function, or the innermost of the program's. */
        private long weight;
    }

    /** One function's times. A wait is the own time of the program's own frame, and not of the library below that. */
    static final class Entry {
        final FunctionName function;
        final Time running = new Time();
        final Time blocked = new Time();

        private final boolean isOwn;

        /** Whether it has been a stack's own frame or a caller of that; in a runtime's stack, any of the runtime's. */
        private boolean isCaller;

        /** The time of its background waits, which is no part of their weight. */
        private long background;

        /** The number of the last row that has been added to its total. */
        private int lastRow;

        private Entry(FunctionName function, boolean isOwn) {
            this.function = function;
            this.isOwn = isOwn;
        }

        private long weight() {
            return running.weight + blocked.weight;
        }

        private Time time(boolean isRunning) {
            return isRunning ? running : blocked;
        }

        private long total() {
            return running.total + blocked.total;
        }
    }

    private final Map<FunctionName, Entry> entries = new LinkedHashMap<>();
    private final IdentityHashMap<Frame, Entry> byFrame = new IdentityHashMap<>();
    private int rows;
    private long runningNanos;
    private long blockedNanos;

    FunctionTimes(Stream<ThreadTimes.Part> parts) {
        parts.filter(part -> !part.isIdle() && part.row().activity() != Activity.RUNNABLE)
                .forEach(this::add);
    }

    private void add(ThreadTimes.Part part) {
        long nanos = part.row().nanos();
        boolean isRunning = part.row().activity() == Activity.RUNNING;
        runningNanos += isRunning ? nanos : 0;
        blockedNanos += isRunning ? 0 : nanos;
        List<Frame> frames = part.frames().isEmpty() ? part.row().stack().kernelFrames() : part.frames();
        if (frames.isEmpty()) {
            return;
        }
        rows++;
        int ownIndex = part.own().orElse(0);
        boolean hasRuntime = frames.get(ownIndex).runtime().isPresent();
        for (int index = 0; index < frames.size(); index++) {
            Entry entry = entryOf(frames.get(index));
            // A recursive function has its total once.
            if (entry.lastRow != rows) {
                entry.lastRow = rows;
                entry.time(isRunning).total += nanos;
            }
            entry.isCaller |= hasRuntime ? frames.get(index).runtime().isPresent() : index >= ownIndex;
        }
        Frame own = frames.get(ownIndex);
        Entry self = entryOf(isRunning ? frames.getFirst() : own);
        self.time(isRunning).self += nanos;
        for (Entry entry : self.equals(entryOf(own)) ? List.of(self) : List.of(self, entryOf(own))) {
            entry.time(isRunning).weight += part.isBackground() ? 0 : nanos;
            entry.background += part.isBackground() ? nanos : 0;
        }
    }

    private Entry entryOf(Frame frame) {
        return byFrame.computeIfAbsent(
                frame,
                _ -> entries.computeIfAbsent(
                        FunctionName.of(frame),
                        function -> new Entry(function, Provenance.of(frame).isOwn())));
    }

    /** All running time, that which no sample stands for included. */
    long runningNanos() {
        return runningNanos;
    }

    long blockedNanos() {
        return blockedNanos;
    }

    /**
     * At most {@code count} functions: those that take the time themselves, then the program's functions under which
     * time adds up from several places, and last those that only wait in the background.
     */
    List<Entry> foremost(int count, long profileNanos) {
        long longest = entries.values().stream().mapToLong(Entry::weight).max().orElse(0);
        long slight = Ranking.slightNanos(longest, profileNanos);
        List<Entry> direct = Ranking.shared(
                List.of(
                        Ranking.of(entries.values(), entry -> entry.running.weight, slight),
                        Ranking.of(entries.values(), entry -> entry.blocked.weight, slight)),
                count,
                profileNanos);
        List<Entry> still =
                Ranking.of(entries.values(), entry -> entry.background, slight).items();
        List<Entry> firstStill = still.subList(0, Math.min(still.size(), 1));
        List<Entry> sure = direct.subList(0, Math.min(direct.size(), count - count / CALLERS_PART));
        List<Entry> callers = new ArrayList<>();
        for (Entry entry : Ranking.of(entries.values(), Entry::total, slight).items()) {
            if (entry.isOwn
                    && entry.isCaller
                    && callers.size() < count / CALLERS_PART
                    && Stream.of(sure, still, callers)
                            .flatMap(List::stream)
                            .noneMatch(other -> isAbout(entry.total(), other.total()))) {
                callers.add(entry);
            }
        }
        return Stream.of(sure, firstStill, callers, direct, still)
                .flatMap(List::stream)
                .distinct()
                .limit(count)
                .sorted(Comparator.comparing((Entry entry) -> !direct.contains(entry))
                        .thenComparingLong(entry -> direct.contains(entry) ? -entry.weight() : 0)
                        .thenComparing(entry -> !callers.contains(entry)))
                .toList();
    }

    /** A caller that has about the total of a function that is shown only passes that function's time on. */
    private static boolean isAbout(long one, long other) {
        return Math.abs(one - other) <= Math.max(one, other) / 10;
    }
}
