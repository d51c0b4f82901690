package dev.dowse.capture;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Features;
import dev.dowse.capture.load.Loading;
import dev.dowse.capture.load.MapSizes;
import dev.dowse.capture.load.PerfHooks;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Batch;
import dev.dowse.capture.rings.Deliveries;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.capture.rings.Pump;
import dev.dowse.capture.rings.Ring;
import dev.dowse.capture.rings.RingSizes;
import dev.dowse.capture.rings.StagedRing;
import dev.dowse.capture.rings.Threads;
import dev.dowse.capture.rings.Ticker;
import dev.dowse.capture.sources.CgroupSource;
import dev.dowse.capture.sources.CounterSource;
import dev.dowse.capture.sources.HoldingSource;
import dev.dowse.capture.sources.MappingSource;
import dev.dowse.capture.sources.ProcessSource;
import dev.dowse.capture.sources.SampleSource;
import dev.dowse.capture.sources.ScriptSource;
import dev.dowse.capture.sources.ScriptState;
import dev.dowse.capture.sources.SummarySource;
import dev.dowse.capture.sources.WaitSource;
import dev.dowse.capture.sources.patch.PatchSource;
import dev.dowse.capture.sources.uprobes.UprobeSource;
import dev.dowse.decode.stack.MappedFiles;
import dev.dowse.decode.stack.UnwindRuleCache;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Child;
import dev.dowse.linux.sys.Epoll;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.Plan;
import dev.dowse.request.Mode;
import dev.dowse.wording.StartSteps;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A live plan. One thread takes its deliveries; any may stop or close it. */
public final class Capture implements AutoCloseable {
    private static final int STALL_SECONDS = 5;

    private final Plan plan;
    private final @Nullable Child command;
    private final Deliveries deliveries;
    private final BpfPrograms bpf;
    private final Layer first;
    private final ProcessSource processes;
    private final Optional<CgroupSource> cgroups;
    private final Additions additions;
    private final MappedFiles mappedFiles = new MappedFiles();
    private final UnwindRuleCache unwindRules = new UnwindRuleCache();
    private final Optional<MappingSource> mappings;
    private final Optional<ScriptSource> script;
    private final Optional<PatchSource> patches;
    private final Epoll epoll;
    private @Nullable Pump pump;
    private @Nullable Thread pumping;
    private long began;
    private long startNanos;
    private volatile long stopNanos = Long.MAX_VALUE;
    private volatile boolean stopped;
    private boolean closed;

    /** Begins, on a thread of its own, the parts of a start that depend on no plan. The JVM has to be dowse's own. */
    public static void prepare() {
        Yielding.allow();
        Threads.start("prepare", () -> {
            try {
                Loading.readAhead();
                PerfHooks.areUsed();
            } catch (SystemException e) {
                // The start of the capture will meet this failure again, and report it.
            }
            SyscallTable.get();
        });
    }

    /**
     * Starts a capture, and returns with every probe live. Tracing ends by itself when the command does, or all the
     * processes in scope.
     */
    public static Capture start(Plan plan, @Nullable Child command) {
        Features.requireKernelTypes();
        CounterSource.check(plan.context());
        RingSizes rings = RingSizes.of(plan, BpfObject.possibleCpus());
        Capture capture = new Capture(plan, command, rings);
        try {
            capture.attach(rings);
            StartSteps.end();
            plan.scope().remarks().forEach(plan.request().tuning().warnings());
            return capture;
        } catch (RuntimeException e) {
            capture.close();
            throw e;
        }
    }

    private Capture(Plan plan, @Nullable Child command, RingSizes rings) {
        this.plan = plan;
        this.command = command;
        this.deliveries = new Deliveries(rings.total());
        this.processes = new ProcessSource(
                plan.scope(),
                plan.request().mode().deliversEvents() && plan.script().isEmpty());
        boolean namesWorkloads = plan.context().namesWorkloads();
        this.cgroups = plan.scope().cgroups().isPresent()
                        || namesWorkloads
                        || (plan.followsMappings() && !plan.scope().isMarked())
                ? Optional.of(
                        new CgroupSource(plan.scope(), namesWorkloads, new Ticker("cgroups", deliveries), this::join))
                : Optional.empty();
        this.mappings = plan.followsMappings()
                ? Optional.of(new MappingSource(plan.scope(), !plan.syscalls().isEmpty(), mappedFiles, unwindRules))
                : Optional.empty();
        this.script = plan.script().map(actions -> new ScriptSource(actions, deliveries));
        this.patches = plan.probes().patched().isEmpty()
                ? Optional.empty()
                : Optional.of(new PatchSource(plan.patches(), rings.total()));
        // The hook for mappings needs a process's marks as it ends, so it comes first.
        List<Source> ofProcesses = Stream.of(mappings, Optional.of(processes), cgroups)
                .<Source>flatMap(Optional::stream)
                .toList();
        this.first = new Layer(plan, ofProcesses, otherSources(), rings, deliveries, object -> {
            object.resize("notices", RingSizes.NOTICES);
            IntStream.range(0, rings.count()).forEach(i -> object.resize("events" + i, rings.each()));
            object.resize("stack_buffers", Math.max(1, MapSizes.stackBuffers(plan)));
            object.resize("timelines", plan.timing().isOn() ? MapSizes.mostThreads() : 1);
        });
        this.bpf = first.bpf;
        this.epoll = bpf.own(new Epoll());
        bpf.own(mappedFiles);
        this.additions = new Additions(first, rings, mappedFiles, this::afterRecords);
    }

    /** The sources that serve the whole trace, its additions too. */
    private List<Source> otherSources() {
        List<Source> sources = new ArrayList<>();
        // Patches come after breakpoints, which the kernel does not put into a patched page.
        patches.ifPresent(sources::add);
        if (!plan.context().counts().isEmpty()) {
            sources.add(new CounterSource(plan.context()));
        }
        if (plan.timing().takesWaits()) {
            sources.add(new WaitSource(!plan.timing().timesLocks()));
        }
        if (plan.timing().frequency() > 0) {
            sources.add(new SampleSource(plan.timing().frequency()));
        }
        plan.request()
                .mode()
                .summary()
                .ifPresent(summary -> sources.add(
                        new SummarySource(summary, plan.probes().all().size(), deliveries, this::patchedCells)));
        if (plan.request().mode() instanceof Mode.Leaks leaks) {
            sources.add(new HoldingSource(leaks.interval(), plan.scope().pids(), deliveries, this::afterRecords));
        }
        script.ifPresent(sources::add);
        return sources;
    }

    /** Readies the stacks and the probes of a process that has come into scope while it runs. */
    private void join(Task process, long cgroup) {
        mappings.ifPresent(_ -> mappedFiles.join(process));
        Stream.concat(Stream.of(first), additions.layers().stream()).forEach(layer -> layer.examine(process, cgroup));
    }

    private List<Delivery.Cell> patchedCells() {
        return patches.isPresent() ? patches.get().takeCells() : List.of();
    }

    private void attach(RingSizes sizes) {
        List<Ring> rings = new ArrayList<>();
        IntStream.range(0, sizes.count()).forEach(i -> rings.add(bpf.ring("events" + i, sizes.each())));
        rings.add(bpf.ring("notices", RingSizes.NOTICES));
        rings.forEach(ring -> epoll.watch(ring.descriptor()));
        if (command != null) {
            epoll.watch(command.descriptor());
        }
        plan.notices().forEach(bpf::notice);
        first.attach();
        first.switchOn(() -> began = System.nanoTime());
        startNanos = bpf.shared().getLong(Abi.Shared.BEGAN);
        List<StagedRing> staged = patches.isPresent() ? patches.get().rings() : List.of();
        pump = new Pump(
                bpf.shared(),
                deliveries,
                staged,
                rings,
                epoll,
                new Control(
                        this,
                        first,
                        new Control.Sources(processes, cgroups, mappings, script, patches.isPresent()),
                        command,
                        deliveries));
        pumping = Threads.start("pump", pump);
        if (plan.timing().findsWaits()) {
            pump.awaitBeginning();
        }
    }

    /** When tracing started, on the kernel's clock like every event's time. */
    public long startNanos() {
        return startNanos;
    }

    /** When tracing stopped; the largest long until it has. */
    public long stopNanos() {
        return stopNanos;
    }

    /** The time on the kernel's clock, which stands still once tracing has stopped. */
    public long clock() {
        return stopNanos != Long.MAX_VALUE ? stopNanos : now();
    }

    /** The time on the kernel's clock, which unlike {@link #clock} runs on after tracing has stopped. */
    public long now() {
        return System.nanoTime() + clockOffset();
    }

    /** What to add to {@link System#nanoTime} to get the kernel's clock: nearly zero, except in a time namespace. */
    public long clockOffset() {
        return startNanos() - began;
    }

    public MappedFiles mappedFiles() {
        return mappedFiles;
    }

    public UnwindRuleCache unwindRules() {
        return unwindRules;
    }

    /** The script's state. It exists only if the plan has a script, and until the capture is closed. */
    public ScriptState scriptState() {
        return script.orElseThrow().state();
    }

    public Additions additions() {
        return additions;
    }

    /** Delivers something after the records of all that has happened, unless the trace ends first. */
    public synchronized void afterRecords(Delivery delivery) {
        if (!stopped) {
            requireNonNull(pump).afterRecords(delivery);
        }
    }

    /** Tells the BPF programs what they need not copy of a connection; see {@code enum dismissal}. */
    public synchronized void dismiss(long word) {
        if (!stopped) {
            int slot = (int) ((word >>> Abi.TURN_BITS) % Abi.DISMISSALS);
            bpf.shared().setLong(Abi.Shared.DISMISSED + slot * Long.BYTES, word);
        }
    }

    public boolean leavesGap(int unboundCause) {
        return UprobeSource.leavesGap(unboundCause);
    }

    /** Waits for the next delivery. A batch has to be given back with {@link #recycle}. */
    public Delivery take() throws InterruptedException {
        return deliveries.take();
    }

    public boolean hasDelivery() {
        return !deliveries.isEmpty();
    }

    public void recycle(Batch batch) {
        deliveries.recycle(batch);
    }

    /** Stops tracing: no event starts after this. The events in the rings are still delivered. */
    public synchronized void stop() {
        if (!stopped) {
            stopped = true;
            switchOff();
            epoll.wake();
        }
    }

    boolean isStopped() {
        return stopped;
    }

    synchronized void switchOff() {
        first.switchOff();
        stopNanos = bpf.shared().getLong(Abi.Shared.STOPPED);
    }

    /** Returns when the thread that takes the deliveries has ended, or has stalled. An interrupt is kept. */
    public void awaitWhileTaken(CompletableFuture<?> end) {
        for (long before = -1; !end.isDone() && before != deliveries.taken(); ) {
            before = deliveries.taken();
            end.thenApply(_ -> true)
                    .completeOnTimeout(false, STALL_SECONDS, TimeUnit.SECONDS)
                    .join();
        }
    }

    /** Detaches and frees everything, and throws if something could not be detached. */
    @Override
    public void close() {
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
            stop();
        }
        deliveries.abandon();
        if (pumping != null) {
            Threads.join(pumping);
        }
        try (first) {
            additions.close();
        }
    }
}
