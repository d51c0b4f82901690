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
import java.util.Optional;
import java.util.stream.Stream;

/** Adds up a profile's time by function, and chooses the functions that say most about it. */
final class FunctionTimes {
    /** A function is not worth a line if it has less than this part of the first one's time. */
    private static final int SLIGHT_PART = 100;

    /** The part of the lines that is kept for functions whose time is in those that they call. */
    private static final int CALLERS_PART = 4;

    /** Time in a function itself, and with what it has called. */
    static final class Time {
        long self;
        long total;
    }

    /** One function's times. A wait is the own time of the program's own frame, and not of the library below that. */
    static final class Entry {
        final FunctionName function;
        final Time running = new Time();
        final Time blocked = new Time();
        private final boolean isOwn;

        /** The time for which it was the innermost function, or the innermost of the program's. */
        private long weight;

        /** The part of the weight that is of background waits. */
        private long background;

        /** The number of the last row that has been added to its total. */
        private int lastRow;

        private Entry(FunctionName function, boolean isOwn) {
            this.function = function;
            this.isOwn = isOwn;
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
        for (Frame frame : frames) {
            Entry entry = entryOf(frame);
            // A recursive function has its total once.
            if (entry.lastRow != rows) {
                entry.lastRow = rows;
                (isRunning ? entry.running : entry.blocked).total += nanos;
            }
        }
        Frame own = part.ownFrame().orElse(frames.getFirst());
        Entry self = entryOf(isRunning ? frames.getFirst() : own);
        (isRunning ? self.running : self.blocked).self += nanos;
        Optional<Frame> application = Provenance.of(own) == Provenance.PACKAGE
                ? Provenance.applicationFrameIn(frames).map(frames::get)
                : Optional.empty();
        Stream.of(entryOf(application.orElse(own)), entryOf(own), self)
                .distinct()
                .forEach(entry -> {
                    entry.weight += nanos;
                    entry.background += part.isBackground() ? nanos : 0;
                });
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
    List<Entry> foremost(int count) {
        List<Entry> direct = entries.values().stream()
                .filter(entry -> entry.weight > entry.background)
                .sorted(Comparator.comparingLong(entry -> entry.background - entry.weight))
                .toList();
        long slight = direct.isEmpty() ? 0 : (direct.getFirst().weight - direct.getFirst().background) / SLIGHT_PART;
        List<Entry> weighty = direct.stream()
                .filter(entry -> entry.weight - entry.background > slight)
                .toList();
        List<Entry> chosen =
                new ArrayList<>(weighty.subList(0, Math.min(weighty.size(), count - count / CALLERS_PART)));
        List<Entry> still = entries.values().stream()
                .filter(entry -> entry.background > slight)
                .sorted(Comparator.comparingLong(entry -> -entry.background))
                .toList();
        List<Entry> callers = new ArrayList<>();
        entries.values().stream()
                .filter(entry -> entry.isOwn && entry.total() > slight)
                .sorted(Comparator.comparingLong(entry -> -entry.total()))
                .filter(entry -> Stream.of(chosen, still, callers)
                        .flatMap(List::stream)
                        .noneMatch(other -> isAbout(entry.total(), other.total())))
                .limit(count / CALLERS_PART)
                .forEachOrdered(callers::add);
        return Stream.of(chosen, callers, still.subList(0, Math.min(still.size(), 1)), weighty, still)
                .flatMap(List::stream)
                .distinct()
                .limit(count)
                .toList();
    }

    /** A caller that has about the total of a function that is shown only passes that function's time on. */
    private static boolean isAbout(long one, long other) {
        return Math.abs(one - other) <= Math.max(one, other) / 10;
    }
}
