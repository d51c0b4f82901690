package dev.dowse.decode;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.capture.Batch;
import dev.dowse.capture.Capture;
import dev.dowse.capture.Delivery;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.Totals;
import dev.dowse.event.Value;
import dev.dowse.plan.Plan;
import dev.dowse.profile.Profiler;
import dev.dowse.request.Request;
import dev.dowse.stream.EventSink;
import dev.dowse.sys.SystemException;
import dev.dowse.syscall.ExecutedProgram;
import dev.dowse.syscall.PathFilter;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a capture to its end, on the calling thread, and gives its events to one sink. */
public final class Decoder {
    private final Plan plan;
    private final Capture capture;
    private final EventSink sink;
    private final boolean showsProcesses;
    private final boolean showsEvents;
    private final long maxEvents;
    private final @Nullable PathFilter paths;
    private final KnownProbes known;
    private final Contexts contexts;

    private final ThreadStates threads = new ThreadStates();
    private final SyscallView syscall;
    private final ProbeView probe;
    private final Faults faults = new Faults();
    private final Losses losses = new Losses();
    private final @Nullable Summaries summaries;
    private final Hints hints;
    private final @Nullable EventStacks stacks;
    private final boolean eventsHaveStacks;
    private final @Nullable Nesting nesting;

    private final Timelines timelines;
    private final @Nullable Profiler profiler;
    private final Reaper reaper = new Reaper(this::giveUp);
    private @Nullable ScriptRecords script;
    private boolean tracesExec;

    /** Of the record that is being read. */
    private Value.@Nullable Struct context;

    private long delivered;
    private long lost;
    private int gaps;

    /** {@code showsProcesses} asks for forks, execs and exits even with a summary alone. */
    public Decoder(Plan plan, Capture capture, EventSink sink, boolean showsProcesses) {
        Request request = plan.request();
        this.plan = plan;
        this.capture = capture;
        this.profiler =
                request.profiles() ? new Profiler(sink, request.longWaits().isPresent()) : null;
        this.sink = profiler == null ? sink : profiler;
        this.timelines = new Timelines(plan);
        this.showsEvents = request.deliversEvents();
        this.showsProcesses = showsProcesses || showsEvents;
        this.maxEvents = request.maxEvents();
        this.paths = plan.paths().orElse(null);
        this.syscall = new SyscallView(request.stringLimit());
        this.known = new KnownProbes(plan);
        this.contexts = new Contexts(plan.context());
        this.probe = new ProbeView(known);
        this.nesting = request.nests() ? new Nesting(sink) : null;
        this.hints = new Hints(plan);
        this.stacks = plan.takesStacks() ? new EventStacks(plan, capture, known) : null;
        this.eventsHaveStacks = request.takesStacks();
        this.tracesExec = !plan.syscalls().isEmpty() && plan.sendsEvents();
        this.summaries = request.summary()
                .map(grouping -> new Summaries(plan, grouping, capture.startNanos()))
                .orElse(null);
    }

    /** For a plan that has a script. */
    public Totals run(ScriptRecords records) throws IOException, InterruptedException {
        script = records;
        if (stacks != null) {
            records.nameKernelBy(stacks.stacks()::kernelFunctionAt);
        }
        return run();
    }

    public Totals run() throws IOException, InterruptedException {
        try (faults;
                stacks) {
            long began = capture.startNanos();
            Instant wallTime = Instant.now().minusNanos(capture.now() - began);
            sink.start(new EventSink.Start(
                    began, wallTime, plan.request().syscallPeriod().toNanos()));
            while (accept(next())) {
                if (delivered >= maxEvents) {
                    capture.stop();
                }
            }
        }
        if (profiler != null) {
            profiler.stoppedAt(capture.stopNanos());
        }
        sink.end(totals());
        return totals();
    }

    /** So far. */
    public Totals totals() {
        return new Totals(summaries == null || showsEvents ? delivered : summaries.count(), lost, gaps);
    }

    private Delivery next() throws IOException, InterruptedException {
        if (!capture.hasDelivery()) {
            sink.flush();
        }
        return capture.take();
    }

    /** False after the last. */
    private boolean accept(Delivery delivery) throws IOException {
        switch (delivery) {
            case Batch batch -> {
                for (int frame = 0; frame < batch.size() && delivered < maxEvents; frame = batch.next(frame)) {
                    accept(batch, frame);
                }
                capture.recycle(batch);
                if (reaper.wantsToLook(capture.clock())) {
                    reaper.look(Stream.concat(threads.ids(), timelines.ids()), this::settledUntil);
                }
            }
            case Delivery.Ready(Event event) -> {
                if (stacks != null && event instanceof Event.Lost) {
                    stacks.stacks().forgetMappings();
                }
                emit(event);
            }
            case Delivery.Cells cells -> {
                for (Event summary : requireNonNull(summaries).add(cells, cells.untilNanos() + capture.clockOffset())) {
                    sink.event(summary);
                }
            }
            case Delivery.Added(Plan added, Optional<String> name) -> {
                known.add(added, name);
                hints.added(added);
                tracesExec |= !added.syscalls().isEmpty();
            }
            case Delivery.Removed(Plan removed) -> known.remove(removed);
            case Delivery.Errand(Delivery.Work work) -> {
                sink.flush();
                work.run();
            }
            case Delivery.End end -> {
                Throwable failure = end.failure();
                if (failure != null) {
                    sink.flush();
                    throw new SystemException("tracing broke off: " + failure.getMessage(), failure);
                }
                return false;
            }
        }
        return true;
    }

    private void accept(Batch batch, int frame) throws IOException {
        ByteBuffer data = batch.data();
        int at = frame + Batch.FRAME;
        int length = batch.length(frame);
        if (length == 0) {
            return;
        }
        int lossCount = data.getInt(at + Abi.Header.LOST);
        if (losses.isBehind(lossCount)) {
            for (Event.Lost loss : losses.catchUp(lossCount, batch)) {
                emit(loss);
            }
        }
        int type = data.get(at + Abi.Header.TYPE);
        context = contexts.missing;
        if ((type & Abi.WITH_CONTEXT) != 0) {
            type ^= Abi.WITH_CONTEXT;
            data.put(at + Abi.Header.TYPE, (byte) type);
            length -= Abi.Context.BYTES;
            context = contexts.read(data, at + length);
        }
        int tid = data.getInt(at + Abi.Header.TID);
        // A mark of losses has no time of its own.
        if (type != Abi.RECORD_WAKE) {
            reaper.pass(tid, data.getLong(at + Abi.Header.TIME));
        }
        switch (type) {
            case Abi.RECORD_SYSCALL -> syscall(data, at, length, threads.get(tid));
            case Abi.RECORD_CALL, Abi.RECORD_HIT, Abi.RECORD_RETURN -> probe(data, at, length, tid);
            case Abi.RECORD_STACK -> stack(requireNonNull(stacks), data, at, tid);
            case Abi.RECORD_WAIT_PLACE -> timelines.place(data, at, length);
            case Abi.RECORD_WAITS -> timed(timelines.waits(data, at, context));
            case Abi.RECORD_SAMPLE -> timed(timelines.sample(origin(data, at), data, at));
            case Abi.RECORD_ACTION ->
                requireNonNull(script)
                        .action(
                                data.getInt(at + Abi.Span.ID),
                                data.getLong(at + Abi.Header.TIME),
                                data,
                                at + Abi.Span.BYTES,
                                length - Abi.Span.BYTES);
            default -> rare(type, tid, data, at, length);
        }
    }

    private Origin origin(ByteBuffer data, int at) {
        return Notices.origin(data, at).withContext(context);
    }

    private void stack(EventStacks all, ByteBuffer data, int at, int tid) throws IOException {
        if ((data.getChar(at + Abi.Stack.FLAGS) & Abi.STACK_IDENTIFIED) != 0) {
            requireNonNull(script)
                    .stack(data.getLong(at + Abi.Stack.KEY), all.stacks().read(data, at));
        } else if (data.getInt(at + Abi.Stack.OWNER) == 0) {
            all.accept(data, at, threads.get(tid));
        } else {
            timelines.keep(data, at, all.stacks().read(data, at));
        }
        for (Event.Notice notice : all.takeNotices()) {
            sink.event(notice);
        }
    }

    private void timed(Event event) throws IOException {
        delivered += event instanceof Event.ShortWaits waits ? waits.count() : 1;
        sink.event(event);
    }

    private void endTimeline(Event.Unsampled rest) throws IOException {
        if (profiler != null && rest.origin().timeNanos() >= capture.stopNanos()) {
            profiler.stoppedAt(capture.stopNanos());
        }
        if (plan.request().offCpu() || plan.request().onCpu()) {
            sink.event(rest);
        }
    }

    private void probe(ByteBuffer data, int at, int length, int tid) throws IOException {
        int outcome = data.get(at + Abi.Span.OUTCOME);
        // A fiber's call can outlast the thread that began it.
        probe.point(
                data,
                at,
                length,
                outcome == Abi.OUTCOME_RETURNED || outcome == Abi.OUTCOME_ENTERED
                        ? threads.get(tid)
                        : threads.peek(tid));
        probe.stack = eventsHaveStacks ? requireNonNull(stacks).of(probe) : null;
        if (outcome == Abi.OUTCOME_ENTERED || outcome == Abi.OUTCOME_DROPPED) {
            if (nesting != null) {
                nesting.accept(probe);
            }
            return;
        }
        show(probe);
        if (probe.isPassing()) {
            threads.remove(tid);
        }
        Event.Notice hint = hints.afterCall(probe).orElse(null);
        if (hint != null) {
            sink.event(hint);
        }
    }

    private void syscall(ByteBuffer data, int at, int length, ThreadState thread) throws IOException {
        syscall.point(data, at, length, thread);
        syscall.stack = eventsHaveStacks ? EventStacks.of(syscall) : null;
        if (paths == null || paths.accepts(syscall.call())) {
            show(syscall);
        }
        if (!syscall.isPending()) {
            // A thread that has called exec goes by its process's id from now on.
            if (syscall.executed() != null && thread.tid != syscall.pid()) {
                threads.remove(thread.tid);
            }
            syscall.done();
        }
    }

    private void show(RecordView span) throws IOException {
        span.context = context;
        if (nesting != null) {
            nesting.accept(span);
        } else if (showsEvents) {
            sink.span(span);
        }
        if (!span.isPending()) {
            delivered++;
            if (summaries != null && !plan.summarisesInKernel()) {
                int id = span.data.getInt(span.at + Abi.Span.ID);
                summaries.add(span, id);
            }
        }
    }

    private void rare(int type, int tid, ByteBuffer data, int at, int length) throws IOException {
        switch (type) {
            case Abi.RECORD_SPILL ->
                threads.get(tid).spill = ByteBuffer.wrap(Arrays.copyOfRange(data.array(), at, at + length))
                        .order(data.order());
            case Abi.RECORD_FAULT -> {
                delivered++;
                Stack stack = eventsHaveStacks
                        ? EventStacks.latest(threads.get(tid), data.getLong(at + Abi.Header.TIME))
                        : null;
                if (showsEvents) {
                    sink.event(faults.decode(data, at, length, origin(data, at).withStack(stack)));
                }
                if (summaries != null && !plan.summarisesInKernel()) {
                    summaries.addFault(data, at, stack);
                }
            }
            case Abi.RECORD_FORK -> {
                Event.Fork fork = Notices.fork(origin(data, at), data, at);
                showProcess(fork);
                Event.Notice hint = hints.afterFork(fork).orElse(null);
                if (hint != null) {
                    sink.event(hint);
                }
            }
            case Abi.RECORD_EXEC -> {
                ExecutedProgram program = Notices.program(data, at, length);
                if (tracesExec) {
                    threads.get(data.getInt(at + Abi.Life.OTHER)).executed = program;
                }
                showProcess(Notices.exec(origin(data, at), data, at, program));
            }
            case Abi.RECORD_EXIT -> {
                forget(tid);
                showProcess(Notices.exit(origin(data, at), data, at));
            }
            case Abi.RECORD_THREAD_EXIT -> forget(tid);
            case Abi.RECORD_SIGNAL -> showProcess(Notices.signal(origin(data, at), data, at));
            case Abi.RECORD_UNBOUND -> {
                if (capture.leavesGap(data.getInt(at + Abi.Life.STATUS))) {
                    emit(Notices.gap(data, at));
                }
            }
            case Abi.RECORD_MAPPING -> requireNonNull(stacks).stacks().change(data, at, length, capture.now());
            case Abi.RECORD_UNSAMPLED -> endTimeline(timelines.end(data, at, capture.stopNanos()));
            case Abi.RECORD_SYMBOL ->
                requireNonNull(script)
                        .symbol(
                                data.getLong(at + Abi.Symbol.ID),
                                requireNonNull(stacks)
                                        .stacks()
                                        .functionAt(
                                                data.getInt(at + Abi.Header.PID),
                                                data.getLong(at + Abi.Symbol.ADDRESS)));
            case Abi.RECORD_WAKE -> {}
            default -> throw new IllegalStateException("the kernel side sent a record of type " + type);
        }
    }

    private void forget(int tid) {
        threads.remove(tid);
        if (nesting != null) {
            nesting.threadEnded(tid);
        }
    }

    /** Once tracing has stopped, a last sweep speaks for threads that have ended since. */
    private long settledUntil() {
        long now = capture.clock();
        return now < capture.stopNanos() ? now : Long.MAX_VALUE;
    }

    private void giveUp(int tid) {
        forget(tid);
        timelines.forget(tid);
    }

    private void showProcess(Event event) throws IOException {
        if (showsProcesses) {
            sink.event(event);
        }
    }

    private void emit(Event event) throws IOException {
        if (event instanceof Event.Lost loss) {
            reaper.noteLoss();
            lost += loss.count().orElse(0);
            gaps += loss.count().isEmpty() ? 1 : 0;
        }
        sink.event(event);
    }
}
