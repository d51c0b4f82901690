package dev.dowse.replay;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.output.ctf.Description;
import dev.dowse.output.ctf.Pieces;
import dev.dowse.output.ctf.Playback;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Window;
import dev.dowse.stage.chain.Chain;
import dev.dowse.stage.select.Selector;
import dev.dowse.wording.Setting;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads a recording to its end, on the calling thread, and feeds its events to the stages. */
public final class Replay implements Feed {

    private static final int STEPS_BETWEEN_REPORTS = 1 << 12;

    private final Pieces pieces;
    private final Window window;
    private final Chain chain;
    private final EventSink sink;
    private final @Nullable Intervals intervals;
    private final long stopNanos;
    private long endNanos;

    /** {@code showsProcesses} asks for forks, execs and exits even with a summary alone. */
    public Replay(Pieces pieces, Window window, Request request, EventSink output, boolean showsProcesses) {
        this.pieces = pieces;
        this.window = window;
        this.stopNanos = pieces.endNanos().orElse(Long.MAX_VALUE);
        this.chain = new Chain(request, this, output, showsProcesses);
        this.intervals =
                givesProfiles() ? new Intervals(window, pieces.description().pieceNanos(), chain.head()) : null;
        this.sink = intervals != null ? intervals : chain.head();
    }

    /** Throws {@link RequestException} if the request asks for what the recording cannot have. */
    public static void check(Pieces pieces, Request request) {
        Selector.check(request);
        Description recorded = pieces.description();
        boolean hasTimes = (request.time().offCpu() && recorded.has(Description.Content.OFF_CPU))
                || (request.time().onCpu() && recorded.has(Description.Content.ON_CPU));
        String lack = null;
        boolean needsEvents = request.mode() instanceof Mode.Analysis
                || request.mode().summary().isPresent()
                || request.mode().stalls().isPresent()
                || request.time().longWaits().isPresent();
        if (recorded.has(Description.Content.PROFILES) && needsEvents) {
            lack = "only a profile of each interval, and no single events or waits; ask for " + Setting.PROFILE
                    + " alone";
        } else if (request.mode() instanceof Mode.Profile && !hasTimes) {
            lack = request.time().offCpu() == request.time().onCpu()
                    ? "no waits or samples for a profile; record with " + Setting.OFF_CPU + " or " + Setting.ON_CPU
                    : request.time().offCpu()
                            ? "no waits; record with " + Setting.OFF_CPU
                            : "no samples; record with " + Setting.ON_CPU;
        } else if (request.mode().stalls().isPresent() && !recorded.has(Description.Content.EVENTS)) {
            lack = "no syscalls, which show an event loop's polls; record with " + Setting.EVENT
                    + " 'epoll_*wait*' too";
        } else if (request.mode().profileInterval().isPresent()
                && request.mode().summary().isEmpty()) {
            lack = "one profile for any time, and none by intervals; select a time with " + Setting.FROM_AND_TO;
        } else if (request.mode() instanceof Mode.Leaks) {
            lack = "no blocks, which are paired in the kernel; look for leaks in the running program";
        } else if (request.mode() instanceof Mode.Top) {
            lack = "no intervals to show live; " + Setting.SUMMARY + " with " + Setting.SUMMARY_INTERVAL
                    + " gives those of its events";
        } else if (request.mode() instanceof Mode.Threads && !recorded.has(Description.Content.OFF_CPU)) {
            lack = "no waits, which the stacks of blocked threads come from; record with " + Setting.OFF_CPU + " and "
                    + Setting.ON_CPU;
        } else if (request.mode() instanceof Mode.Locks && !recorded.has(Description.Content.OFF_CPU)) {
            lack = "no waits; record with " + Setting.OFF_CPU + ", " + Setting.WAKER_STACKS + ", and "
                    + Setting.LONG_WAITS + " at zero";
        } else if (request.mode().summary().isPresent()
                && request.details().takesStacks()
                && !recorded.has(Description.Content.STACKS)) {
            lack = "no stacks to count events by; record with " + Setting.USER_STACKS;
        } else if (request.mode().nests()
                && recorded.has(Description.Content.CALLS)
                && !recorded.has(Description.Content.NESTING)) {
            lack = "no nesting of its calls; record them with it";
        }
        if (lack != null) {
            throw new RequestException(pieces.folder() + " has " + lack);
        }
    }

    /** Reads the whole recording. Damage is thrown only once the sink has had all that could be read, and its end. */
    public Totals run(LongConsumer bytesRead) throws IOException, InterruptedException {
        try (Reading reading = begin(bytesRead)) {
            while (reading.step()) {
                if (reading.isAtReport() && Thread.interrupted()) {
                    throw new InterruptedException();
                }
            }
        }
        return chain.totals();
    }

    /** Begins to read the recording a step at a time, where {@link #run} reads it all. */
    public Reading begin(LongConsumer bytesRead) throws IOException {
        return new Reading(new Playback(pieces, givesProfiles() ? pieces.indexAt(window.fromNanos()) : 0), bytesRead);
    }

    /** The recording's open files, and the place in them. */
    public final class Reading implements Closeable {

        private final Playback playback;
        private final LongConsumer bytesRead;
        private long steps;

        private Reading(Playback playback, LongConsumer bytesRead) {
            this.playback = playback;
            this.bytesRead = bytesRead;
        }

        private boolean isAtReport() {
            return steps % STEPS_BETWEEN_REPORTS == 0;
        }

        /** Gives the sink a few events, or none. False once the sink has had its end. */
        public boolean step() throws IOException {
            if (steps++ == 0) {
                sink.start(pieces.description().start());
            }
            if (!chain.hasAllWanted() && (intervals == null || !intervals.isPast()) && playback.step(sink)) {
                if (isAtReport()) {
                    bytesRead.accept(playback.bytesRead());
                }
                return true;
            }
            bytesRead.accept(playback.bytesRead());
            // A reading that stops early has not seen the recording's end.
            finish(
                    chain.hasAllWanted()
                            ? playback.latestNanos()
                            : pieces.endNanos().orElse(playback.latestNanos()),
                    playback.damage().isPresent());
            sink.end(chain.totals());
            if (playback.damage().isPresent()) {
                throw new Damaged(playback.damage().get());
            }
            return false;
        }

        @Override
        public void close() throws IOException {
            playback.close();
        }
    }

    /** The recording is at fault, and not the output. */
    public static final class Damaged extends IOException {
        private static final long serialVersionUID = 1;

        private Damaged(String message) {
            super(message);
        }
    }

    private void finish(long end, boolean isDamaged) throws IOException {
        endNanos = Math.max(startNanos(), window.clamp(end));
        if (chain.hasAllWanted()) {
            return;
        }
        for (String notice : chain.notices()) {
            chain.head().event(new Event.Notice(notice));
        }
        Description recorded = pieces.description();
        if (intervals != null) {
            intervals.finish(recorded, isDamaged);
        } else if (!window.overlaps(recorded.pieceNanos(), end)) {
            long start = recorded.start().timeNanos();
            sink.event(new Event.Notice("the recording goes from "
                    + Duration.ofNanos(recorded.pieceNanos() - start).toMillis() + " to "
                    + Duration.ofNanos(end - start).toMillis() + " ms; select a time within that"));
        }
    }

    @Override
    public long startNanos() {
        return window.clamp(pieces.description().pieceNanos());
    }

    @Override
    public long endNanos() {
        return endNanos;
    }

    @Override
    public long stopNanos() {
        return stopNanos;
    }

    @Override
    public Window window() {
        return window;
    }

    @Override
    public boolean isWhole() {
        return window.holds(pieces.description().pieceNanos(), stopNanos);
    }

    @Override
    public boolean isLive() {
        return false;
    }

    @Override
    public boolean givesProfiles() {
        return pieces.description().has(Description.Content.PROFILES);
    }

    /** Reads the recording once more, since a process's other threads can have events before the one with its name. */
    @Override
    public Map<String, Set<Integer>> processesByName() {
        NameIndex index = new NameIndex();
        Request everything = givesProfiles()
                ? Request.builder().profile().build()
                : Request.builder().build();
        try (Reading reading = new Replay(pieces, window, everything, index, true).begin(_ -> {})) {
            while (reading.step()) {}
        } catch (IOException e) {
            // The reading that follows meets the same fault, and reports it.
        }
        return index.processes;
    }

    @Override
    public boolean isCounted() {
        return false;
    }
}
