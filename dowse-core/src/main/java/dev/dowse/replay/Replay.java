package dev.dowse.replay;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.Account;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.output.ctf.Description;
import dev.dowse.output.ctf.Pieces;
import dev.dowse.output.ctf.Playback;
import dev.dowse.output.ctf.RecordedSpan;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.stage.profile.Profiler;
import dev.dowse.wording.Setting;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** Reads a recording to its end, on the calling thread, and gives one sink what a request asks for. */
public final class Replay implements Playback.Receiver {
    private static final int MOST_PENDING = 1 << 18;
    private static final int STEPS_BETWEEN_REPORTS = 1 << 12;

    /** A span's thread can change while it is open. */
    private record Announced(int pid, long nanos, String name) {
        Announced(SpanView span) {
            this(span.pid(), span.timeNanos(), span.name().text());
        }
    }

    private final Pieces pieces;
    private final Request request;
    private final Window window;
    private final Selection selection;
    private final EventSink sink;
    private final boolean showsEvents;
    private final boolean showsProcesses;
    private final long began;
    private final @Nullable Braces braces;
    private final @Nullable Summariser summariser;
    private final @Nullable Profiler profiler;
    private final Account account = new Account();
    private final Map<Announced, Integer> announced = new HashMap<>();

    /** {@code showsProcesses} asks for forks, execs and exits even with a summary alone. */
    public Replay(Pieces pieces, Window window, Request request, EventSink output, boolean showsProcesses) {
        this.pieces = pieces;
        this.request = request;
        this.window = window;
        this.selection = new Selection(request, window, window.holds(pieces));
        this.profiler = request.profiles() ? new Profiler(output, false) : null;
        this.sink = output;
        this.showsEvents = request.deliversEvents();
        this.showsProcesses = showsProcesses || showsEvents;
        this.began = window.clamp(pieces.description().pieceNanos());
        this.braces = request.nests() ? new Braces(output) : null;
        this.summariser = request.summary().isPresent() ? new Summariser(request, window, began, output) : null;
    }

    /** Throws {@link RequestException} if the request asks for what the recording cannot have. */
    public static void check(Pieces pieces, Request request) {
        new Selection(request, Window.ALL, true);
        Description recorded = pieces.description();
        boolean hasTimes = (request.offCpu() && recorded.has(Description.Content.OFF_CPU))
                || (request.onCpu() && recorded.has(Description.Content.ON_CPU));
        String lack = null;
        if (request.profiles() && !hasTimes) {
            lack = request.offCpu() == request.onCpu()
                    ? "no waits or samples for a profile; record with " + Setting.OFF_CPU + " or " + Setting.ON_CPU
                    : request.offCpu()
                            ? "no waits; record with " + Setting.OFF_CPU
                            : "no samples; record with " + Setting.ON_CPU;
        } else if (request.summary().isPresent()
                && request.takesStacks()
                && !recorded.has(Description.Content.STACKS)) {
            lack = "no stacks to count events by; record with " + Setting.USER_STACKS;
        } else if (request.nests()
                && recorded.has(Description.Content.CALLS)
                && !recorded.has(Description.Content.NESTING)) {
            lack = "no nesting of its calls; record them with it";
        }
        if (lack != null) {
            throw new RequestException(pieces.folder() + " has " + lack);
        }
    }

    /** Damage is thrown only once the sink has had all that could be read, and its end. */
    public Totals run(LongConsumer bytesRead) throws IOException, InterruptedException {
        try (Reading reading = begin(bytesRead)) {
            while (reading.step()) {
                if (reading.isAtReport() && Thread.interrupted()) {
                    throw new InterruptedException();
                }
            }
        }
        return account.totals();
    }

    /** The same, a step at a time. */
    public Reading begin(LongConsumer bytesRead) throws IOException {
        return new Reading(new Playback(pieces), bytesRead);
    }

    /** The recording's open files, and the place in them. */
    public final class Reading implements Closeable {
        private final EventSink first = profiler != null ? profiler : sink;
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

        /** Gives the sink a few events, or none. False once it has had its end. */
        public boolean step() throws IOException {
            if (steps++ == 0) {
                first.start(pieces.description().start());
            }
            if (!hasAllWanted() && playback.step(Replay.this)) {
                if (isAtReport()) {
                    bytesRead.accept(playback.bytesRead());
                }
                return true;
            }
            bytesRead.accept(playback.bytesRead());
            // Stopping early, it has not seen the end.
            finish(hasAllWanted() ? playback.latestNanos() : pieces.endNanos().orElse(playback.latestNanos()));
            first.end(account.totals());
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

    private boolean hasAllWanted() {
        return account.delivered() >= request.maxEvents();
    }

    private void finish(long end) throws IOException {
        long ended = Math.max(began, window.clamp(end));
        if (summariser != null) {
            summariser.finish(ended);
        }
        if (profiler != null) {
            profiler.startedAt(began);
            profiler.stoppedAt(ended);
        }
        if (hasAllWanted()) {
            return;
        }
        for (String notice : selection.notices()) {
            sink.event(new Event.Notice(notice));
        }
        Description recorded = pieces.description();
        if (!window.overlaps(recorded.pieceNanos(), end)) {
            long start = recorded.start().timeNanos();
            sink.event(new Event.Notice("the recording goes from "
                    + Duration.ofNanos(recorded.pieceNanos() - start).toMillis() + " to "
                    + Duration.ofNanos(end - start).toMillis() + " ms; select a time within that"));
        }
    }

    @Override
    public void span(RecordedSpan span) throws IOException {
        boolean isSelected = selection.takes(span);
        if (span.isPending() ? isSelected : span.wasPending()) {
            matchPending(span);
        }
        if (isSelected) {
            account.add(span);
            if (summariser != null && !span.isPending()) {
                summariser.add(span);
            }
        }
        if (braces != null) {
            braces.accept(span, isSelected);
        } else if (isSelected && showsEvents) {
            sink.span(span.placed(-1, SpanView.Part.WHOLE));
        }
    }

    /** A span is continued only if it was shown as pending. */
    private void matchPending(RecordedSpan span) {
        Announced key = new Announced(span);
        if (span.isPending()) {
            if (announced.size() == MOST_PENDING) {
                announced.clear();
            }
            announced.merge(key, 1, Integer::sum);
        } else if (announced.containsKey(key)) {
            announced.computeIfPresent(key, (_, count) -> count == 1 ? null : count - 1);
        } else {
            span.forgetPending();
        }
    }

    @Override
    public void brace(RecordedSpan call) throws IOException {
        if (braces != null) {
            braces.accept(call, false);
        }
    }

    @Override
    public void event(Event event) throws IOException {
        if (!selection.takes(event)) {
            return;
        }
        switch (event) {
            case Event.Fault fault -> fault(fault);
            case Event.OffCpu _, Event.ShortWaits _, Event.Sample _, Event.Unsampled _ -> time(event);
            case Event.Fork _, Event.Exec _, Event.Exit _, Event.Signal _ -> {
                if (showsProcesses) {
                    sink.event(event);
                }
            }
            default -> show(event);
        }
    }

    private void fault(Event.Fault fault) throws IOException {
        account.add(fault);
        if (summariser != null) {
            summariser.add(fault);
        }
        if (showsEvents) {
            sink.event(fault);
        }
    }

    private void time(Event event) throws IOException {
        if (profiler == null) {
            if (showsEvents) {
                show(event);
            }
            return;
        }
        account.add(event);
        if (event instanceof Event.Unsampled rest
                && rest.origin().timeNanos() >= pieces.endNanos().orElse(Long.MAX_VALUE)) {
            profiler.stoppedAt(rest.origin().timeNanos());
        }
        profiler.event(event instanceof Event.OffCpu wait ? window.clip(wait) : event);
        if (event instanceof Event.OffCpu wait && request.longWaits().isPresent() && selection.isLong(wait)) {
            sink.event(event);
        }
    }

    private void show(Event event) throws IOException {
        account.add(event);
        sink.event(event);
    }
}
