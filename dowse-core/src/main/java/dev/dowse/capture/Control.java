package dev.dowse.capture;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.rings.Deliveries;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.capture.rings.Pump;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.capture.sources.CgroupSource;
import dev.dowse.capture.sources.MappingSource;
import dev.dowse.capture.sources.ProcessSource;
import dev.dowse.capture.sources.ScriptSource;
import dev.dowse.decode.wire.NewCgroup;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Child;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.wording.Setting;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Answers the pump for a capture: when to stop, and what its layers and sources do at each step. */
final class Control implements Pump.Owner {
    /** Nothing wakes the pump for the records of patches, so it looks more often. */
    private static final int PATCH_IDLE_MILLIS = 4;

    /** A profile shows nothing before its end, and each wake-up takes a CPU from the target. */
    private static final int PROFILE_IDLE_MILLIS = 200;

    /** A dump of the threads lasts until each that runs has had some samples. */
    private static final long DUMP_NANOS = 15_000_000;

    /** The sources that take part in the pump's work. */
    record Sources(
            ProcessSource processes,
            Optional<CgroupSource> cgroups,
            Optional<MappingSource> mappings,
            Optional<ScriptSource> script,
            boolean hasPatches) {}

    private final Capture capture;
    private final Layer first;
    private final BpfPrograms bpf;
    private final Sources sources;
    private final @Nullable Child command;
    private final Yielding yielding;
    private final int mostIdleMillis;
    private final long limit;
    private final boolean commandIsTarget;
    private final boolean outlivesCommand;
    private final Deliveries deliveries;

    /** The length of a profile's intervals, and when the present one is to end, counted from the start. */
    private final long interval;

    private long intervalEnd;

    Control(Capture capture, Layer first, Sources sources, @Nullable Child command, Deliveries deliveries) {
        Request request = first.plan.request();
        this.capture = capture;
        this.first = first;
        this.bpf = first.bpf;
        this.sources = sources;
        this.command = command;
        boolean isProfile = (request.mode() instanceof Mode.Profile && !first.plan.takesEachWait())
                || request.mode() instanceof Mode.Locks;
        this.yielding = new Yielding(deliveries, isProfile);
        this.mostIdleMillis = request.tuning()
                .latency()
                .map(most -> (int) most.toMillis())
                .orElse(isProfile ? PROFILE_IDLE_MILLIS : Pump.TICK_MILLIS);
        boolean isBrief = request.mode() instanceof Mode.Threads && command == null;
        this.limit = request.tuning().timeLimit().map(Duration::toNanos).orElse(isBrief ? DUMP_NANOS : Long.MAX_VALUE);
        this.deliveries = deliveries;
        this.interval = request.mode().profileInterval().map(Duration::toNanos).orElse(Long.MAX_VALUE);
        this.intervalEnd = interval;
        this.commandIsTarget = request.targeting().target().isEmpty();
        this.outlivesCommand = commandIsTarget && request.targeting().children() == Request.Children.EVERYTHING;
    }

    private long elapsed() {
        return capture.now() - capture.startNanos();
    }

    private long nanosLeft() {
        return limit - elapsed();
    }

    private Stream<Layer> layers() {
        return Stream.concat(Stream.of(first), capture.additions().layers().stream());
    }

    private long members() {
        return first.plan.scope().isMarked() ? bpf.shared().getLong(Abi.Shared.MEMBERS) : Long.MAX_VALUE;
    }

    @Override
    public int idleMillis() {
        if (sources.hasPatches()) {
            return PATCH_IDLE_MILLIS;
        }
        long left = TimeUnit.NANOSECONDS.toMillis(Math.min(limit, intervalEnd) - elapsed()) + 1;
        return Math.clamp(left, Pump.TICK_MILLIS, mostIdleMillis);
    }

    @Override
    public boolean shouldStop() {
        if (capture.isStopped()
                || members() == 0
                || nanosLeft() <= 0
                || sources.script().filter(script -> script.state().hasExited()).isPresent()) {
            return true;
        }
        if (command == null || outlivesCommand || !command.endsWithin(0)) {
            return false;
        }
        if (commandIsTarget && members() > 0) {
            // The kernel may have just skipped the hook at an exit.
            sources.processes().recover(bpf);
        }
        long left = members();
        if (commandIsTarget && left > 0) {
            bpf.notice("the command has ended, but " + left + " of its descendants " + (left == 1 ? "is" : "are")
                    + " still running; " + Setting.FOLLOW + " traces until all have ended");
        }
        return true;
    }

    @Override
    public void quiesce() {
        capture.switchOff();
        yielding.end();
        // The last thread of a process can be ahead of others that are still ending their timelines.
        if (members() != 0
                || first.plan.timing().isOn()
                || !capture.additions().layers().isEmpty()) {
            bpf.awaitPrograms();
        }
    }

    @Override
    public void unbound(int firstProbe, int pid, int tid, int cause, int file) {
        layers().filter(layer -> layer.plan.firstProbe() == firstProbe)
                .forEach(layer -> layer.unbound(pid, tid, cause, file));
    }

    @Override
    public Set<Skipped> lookForSkips() {
        Set<Skipped> skipped = EnumSet.noneOf(Skipped.class);
        layers().forEach(layer -> skipped.addAll(layer.lookForSkips()));
        return skipped;
    }

    @Override
    public void recoverProcesses() {
        sources.processes().recover(bpf);
        layers().forEach(Layer::rebind);
    }

    @Override
    public void sweepFirst(BooleanSupplier drain) {
        first.sweeps.begin(drain);
    }

    @Override
    public void tick() {
        layers().forEach(Layer::announce);
        sources.cgroups().ifPresent(cgroups -> cgroups.review(bpf));
        yielding.review();
        // Behind a stalled output the interval grows, and the queue does not.
        if (elapsed() >= intervalEnd && !deliveries.holds(Delivery.Ready.class)) {
            endInterval();
        }
    }

    private void endInterval() {
        first.sweeps.collect();
        capture.afterRecords(Delivery.Ready.endOfInterval(capture.now()));
        intervalEnd = (elapsed() / interval + 1) * interval;
    }

    @Override
    public void sweepLast(BooleanSupplier drain) {
        first.sweeps.end(drain);
    }

    @Override
    public void sendLast() {
        capture.additions().end();
        first.sendLast();
    }

    @Override
    public void mapped(ByteBuffer data, int at, int length) {
        sources.mappings().ifPresent(source -> source.changed(data, at, length));
    }

    @Override
    public void executed(int pid, long cgroup) {
        layers().forEach(layer -> layer.examine(new Task(pid), cgroup));
    }

    @Override
    public void madeCgroup(ByteBuffer data, int at) {
        sources.mappings().ifPresent(source -> source.madeCgroup(data.getInt(at + Abi.Header.PID)));
        sources.cgroups().ifPresent(cgroups -> cgroups.made(bpf, NewCgroup.of(data, at)));
    }

    @Override
    public void finishSources() {
        first.finish();
        long undecided = bpf.shared().getLong(Abi.Shared.UNDECIDED);
        if (undecided > 0) {
            bpf.notice("a filter could not be evaluated " + undecided + (undecided == 1 ? " time" : " times")
                    + ", as when it follows a null pointer; those events were left out");
        }
    }
}
