package dev.dowse.decode;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.capture.Capture;
import dev.dowse.decode.connection.Connections;
import dev.dowse.decode.connection.Transfer;
import dev.dowse.decode.syscall.ExecutedProgram;
import dev.dowse.decode.syscall.PathFilter;
import dev.dowse.decode.wire.NewCgroup;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.stream.EventSink;
import dev.dowse.plan.Plan;
import dev.dowse.request.Request;
import dev.dowse.stage.Inspector;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gives a sink the event that each record stands for, and keeps what later records will refer to. */
final class Records implements AutoCloseable {
    private final Plan plan;
    private final Capture capture;
    private final EventSink sink;
    private final Gaps gaps;

    private final @Nullable PathFilter paths;
    final KnownProbes known;
    private final Contexts contexts;
    private final ThreadStates threads = new ThreadStates();
    private final SyscallView syscall;
    private final ProbeView probe;
    private final Faults faults;

    final Hints hints;
    private final @Nullable EventStacks stacks;
    private final boolean eventsHaveStacks;
    private final @Nullable CallDepths depths;
    private final Timelines timelines;
    private final Parks parks;
    private final Connections connections;
    private @Nullable ScriptRecords script;
    private boolean tracesExec;

    /** Who is given the stacks that are sent once and then named by an id. */
    @Nullable
    BiConsumer<Long, Stack> identified;

    /** The context of the record that is being read. */
    private Contexts.Context context;

    /** Takes a loss that only a record's contents show. */
    interface Gaps {
        void report(Event.Lost gap) throws IOException;
    }

    Records(Plan plan, Capture capture, EventSink sink, Gaps gaps, Connections connections) {
        this.connections = connections;
        this.gaps = gaps;
        Request request = plan.request();
        this.plan = plan;
        this.capture = capture;
        this.sink = sink;
        this.faults = new Faults(request.mode().deliversEvents());
        this.known = new KnownProbes(plan);
        this.stacks = plan.takesStacks() ? new EventStacks(plan, capture, known) : null;
        this.timelines = new Timelines(
                plan,
                known,
                threads.names,
                pid -> requireNonNull(stacks).stacks().dataOf(pid));
        this.parks = new Parks(plan, timelines);
        this.paths = plan.syscalls().paths().orElse(null);
        this.syscall = new SyscallView(request.tuning().stringLimit());
        this.contexts = new Contexts(plan.context(), plan.scope().workloads());
        this.context = contexts.missing;
        this.probe = new ProbeView(known);
        this.depths = request.mode().nests() ? new CallDepths(sink) : null;
        this.hints = new Hints(plan);
        this.eventsHaveStacks = request.details().takesStacks() || plan.eventsHaveUserStacks();
        this.tracesExec = !plan.syscalls().isEmpty() && plan.sendsEvents();
    }

    void sendActionsTo(ScriptRecords receiver) {
        script = receiver;
        identified = receiver::stack;
        if (stacks != null) {
            receiver.nameKernelBy(stacks.stacks()::kernelFunctionAt);
        }
    }

    void add(Plan addition, Optional<String> name) {
        known.add(addition, name);
        hints.added(addition);
        tracesExec |= !addition.syscalls().isEmpty();
    }

    void remove(Plan addition) {
        known.remove(addition);
    }

    Inspector inspector() {
        return stacks == null ? Inspector.NONE : new LiveInspector(stacks.stacks(), timelines.lastWaits);
    }

    void forgetMappings() {
        if (stacks != null) {
            stacks.stacks().forgetMappings();
        }
    }

    void accept(ByteBuffer data, int at, int wholeLength) throws IOException {
        int type = data.get(at + Abi.Header.TYPE);
        int length = wholeLength;
        context = contexts.missing;
        if ((type & Abi.WITH_CONTEXT) != 0) {
            type ^= Abi.WITH_CONTEXT;
            data.put(at + Abi.Header.TYPE, (byte) type);
            length -= Abi.Context.BYTES;
            context = contexts.read(data.getInt(at + Abi.Header.PID), data, at + length);
        }
        int tid = data.getInt(at + Abi.Header.TID);
        switch (type) {
            case Abi.RECORD_SYSCALL -> syscall(data, at, length, threads.get(tid));
            case Abi.RECORD_CALL, Abi.RECORD_HIT, Abi.RECORD_RETURN -> probe(data, at, length, tid);
            case Abi.RECORD_STACK -> stack(requireNonNull(stacks), data, at, tid);
            case Abi.RECORD_TRANSFER -> transfer(data, at, length, tid);
            case Abi.RECORD_WAIT_PLACE -> timelines.place(data, at, length);
            case Abi.RECORD_WAITS -> sink.event(timelines.waits(data, at, context, capture.stopNanos()));
            case Abi.RECORD_SAMPLE -> sink.event(timelines.sample(origin(data, at), data, at));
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
        return context.addTo(ProcessRecords.origin(data, at, threads.names));
    }

    private void stack(EventStacks all, ByteBuffer data, int at, int tid) throws IOException {
        if ((data.getChar(at + Abi.Stack.FLAGS) & Abi.STACK_IDENTIFIED) != 0) {
            requireNonNull(identified)
                    .accept(data.getLong(at + Abi.Stack.KEY), all.stacks().read(data, at));
        } else if (data.getInt(at + Abi.Stack.OWNER) == 0) {
            all.accept(data, at, threads.get(tid));
        } else {
            timelines.keep(data, at, all.stacks().read(data, at));
        }
        for (Event.Notice notice : all.takeNotices()) {
            sink.event(notice);
        }
    }

    private void endTimeline(ByteBuffer data, int at) throws IOException {
        Event.Unsampled rest = timelines.end(data, at, capture.stopNanos());
        if (rest.origin().timeNanos() >= capture.stopNanos()) {

            showAll(parks.cut(_ -> true, capture.stopNanos(), data.getInt(at + Abi.Header.LOST)));
        }
        if (plan.request().time().isAccounted()) {
            sink.event(rest);
        }
    }

    private void probe(ByteBuffer data, int at, int length, int tid) throws IOException {
        int outcome = data.get(at + Abi.Span.OUTCOME);
        hints.noteHit(data.getInt(at + Abi.Span.ID));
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
            if (depths != null) {
                depths.accept(probe);
            }
            return;
        }
        if (context.workload() == null && plan.context().namesWorkloads()) {
            context = contexts.ofOpenCall(probe.pid());
        }
        show(probe);
        if (probe.isPassing()) {
            threads.remove(tid);
        }
        hint(hints.afterCall(probe));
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
        span.context = context.fields();
        span.workload = context.workload();
        if (depths != null) {
            depths.accept(span);
        } else {
            sink.span(span);
        }
    }

    private void transfer(ByteBuffer data, int at, int length, int tid) throws IOException {
        long key = data.getLong(at + Abi.Transfer.STACK_KEY);
        int began = data.getInt(at + Abi.Transfer.STACK_THREAD);
        Stack stack = key == 0
                ? null
                : began == 0
                        ? EventStacks.latest(threads.get(tid), key)
                        : requireNonNull(stacks).take(began, key);
        showAll(connections.accept(
                Transfer.of(data, at, length, origin(data, at).withStack(stack))));
    }

    private void fault(ByteBuffer data, int at, int length, int tid) throws IOException {
        Stack stack =
                eventsHaveStacks ? EventStacks.latest(threads.get(tid), data.getLong(at + Abi.Header.TIME)) : null;
        sink.event(faults.decode(
                data,
                at,
                length,
                origin(data, at).withStack(stack).withGoroutine(data.getLong(at + Abi.Fault.GOROUTINE_ID))));
    }

    private void rare(int type, int tid, ByteBuffer data, int at, int length) throws IOException {
        switch (type) {
            case Abi.RECORD_SPILL ->
                threads.get(tid).spill = ByteBuffer.wrap(Arrays.copyOfRange(data.array(), at, at + length))
                        .order(data.order());
            case Abi.RECORD_FAULT -> fault(data, at, length, tid);
            case Abi.RECORD_FORK -> {
                Event.Fork fork = ProcessRecords.fork(origin(data, at), data, at);
                sink.event(fork);
                hint(hints.afterFork(fork));
            }
            case Abi.RECORD_EXEC -> {
                endProcess(data, at);
                ExecutedProgram program = ProcessRecords.program(data, at, length);
                if (tracesExec) {
                    threads.get(data.getInt(at + Abi.Life.OTHER)).executed = program;
                }
                sink.event(ProcessRecords.exec(origin(data, at), data, at, program));
            }
            case Abi.RECORD_EXIT -> {
                endProcess(data, at);
                forget(tid);
                contexts.forget(data.getInt(at + Abi.Header.PID));
                sink.event(ProcessRecords.exit(origin(data, at), data, at));
            }
            case Abi.RECORD_THREAD_EXIT -> forget(tid);
            case Abi.RECORD_SIGNAL -> sink.event(ProcessRecords.signal(origin(data, at), data, at));
            case Abi.RECORD_UNBOUND -> {
                if (capture.leavesGap(data.getInt(at + Abi.Life.STATUS))) {
                    gaps.report(ProcessRecords.gap(data, at));
                }
            }
            case Abi.RECORD_MAPPING -> requireNonNull(stacks).stacks().change(data, at, length);
            case Abi.RECORD_CODE -> requireNonNull(stacks).stacks().describe(data, at, length);
            case Abi.RECORD_CGROUP -> {
                NewCgroup made = NewCgroup.of(data, at);
                made.path().ifPresent(path -> plan.scope().workloads().made(made.id(), path));
            }
            case Abi.RECORD_THREAD_NAME -> threads.rename(tid, data, at);
            case Abi.RECORD_TITLE -> timelines.title(data, at);
            case Abi.RECORD_UNSAMPLED -> endTimeline(data, at);
            case Abi.RECORD_PARK ->
                showAll(parks.accept(ProcessRecords.origin(data, at, threads.names), data, at).stream()
                        .toList());
            case Abi.RECORD_SYMBOL ->
                requireNonNull(script)
                        .symbol(
                                data.getLong(at + Abi.Symbol.ID),
                                requireNonNull(stacks)
                                        .stacks()
                                        .functionAt(
                                                data.getInt(at + Abi.Header.PID),
                                                data.getLong(at + Abi.Symbol.ADDRESS)));

            default -> throw new IllegalStateException("the BPF programs sent a record of type " + type);
        }
    }

    /** Ends the parks and the requests of the process that a record is about, which has ended or become another program. */
    private void endProcess(ByteBuffer data, int at) throws IOException {
        int ended = data.getInt(at + Abi.Header.PID);
        showAll(parks.cut(pid -> pid == ended, data.getLong(at + Abi.Header.TIME), data.getInt(at + Abi.Header.LOST)));
        showAll(connections.processEnded(ended, data.getLong(at + Abi.Header.TIME)));
    }

    private void forget(int tid) {
        threads.remove(tid);
        if (depths != null) {
            depths.threadEnded(tid);
        }
    }

    /** The ids of the threads whose state is kept. */
    Stream<Integer> threadIds() {
        return Stream.concat(threads.ids(), timelines.ids());
    }

    /** Forgets a thread whose last records were lost. */
    void giveUp(int tid) {
        forget(tid);
        timelines.forget(tid);
    }

    void showAll(List<Event> events) throws IOException {
        for (Event event : events) {
            sink.event(event);
        }
    }

    private void hint(Optional<Event.Notice> hint) throws IOException {
        if (hint.isPresent()) {
            sink.event(hint.get());
        }
    }

    @Override
    public void close() {
        if (stacks != null) {
            stacks.close();
        }
    }
}
