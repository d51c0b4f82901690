package dev.dowse.capture.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.abi.Abi;
import dev.dowse.capture.rings.RingSizes;
import dev.dowse.linux.sys.Memory;
import dev.dowse.plan.Actions;
import dev.dowse.plan.KernelSite;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Probes;
import dev.dowse.plan.RequestEvents;
import dev.dowse.plan.Scope;
import dev.dowse.plan.Timing;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.BitSet;
import java.util.stream.Stream;

/** Lays out a plan as {@code struct settings}. */
final class BpfSettings {
    private BpfSettings() {}

    static ByteBuffer of(Plan plan, RingSizes rings, int threads, boolean isTranslated, boolean mayLicense) {
        Request request = plan.request();
        Scope scope = plan.scope();
        Probes probes = plan.probes();
        Timing timing = plan.timing();
        ByteBuffer settings = Memory.allocate(Abi.Settings.BYTES)
                .putInt(Abi.Settings.SCOPE, scope.kind())
                .putLong(Abi.Settings.SCOPE_USER, scope.user())
                .putInt(Abi.Settings.STARTS_IN_SCOPE, flag(scope.isService()))
                .putInt(
                        Abi.Settings.FOLLOWS,
                        flag(scope.isMarked() && request.targeting().children() != Request.Children.NOTHING))
                .putInt(Abi.Settings.TRACES_SELF, flag(scope.hasSelf()))
                .putInt(Abi.Settings.MARKS_THREADS, flag(!scope.tids().isEmpty()))
                .putLong(
                        Abi.Settings.MIN_DURATION,
                        request.selection().minDuration().toNanos())
                .putLong(
                        Abi.Settings.SAMPLE_PERIOD,
                        request.selection().syscallPeriod().toNanos())
                .putLong(Abi.Settings.WAKE_THRESHOLD, rings.wakeThreshold())
                .putLong(Abi.Settings.MAX_PAUSE, maxPause().toNanos())
                .putInt(Abi.Settings.EVENT_RINGS, rings.count())
                .putInt(Abi.Settings.SENDS_EVENTS, flag(plan.sendsEvents()))
                .putInt(Abi.Settings.SUMMARISES, flag(plan.summarisesInKernel()))
                .putInt(Abi.Settings.GROUPING, grouping(request))
                .putInt(
                        Abi.Settings.GROUPS_BY_CGROUP,
                        flag(request.mode()
                                .summary()
                                .filter(Mode.Summary::isByWorkload)
                                .isPresent()))
                .putInt(Abi.Settings.FILTERS_SYSCALLS, flag(plan.syscalls().takesFilters()))
                .putInt(
                        Abi.Settings.FILTERS_ERRORS,
                        flag(!plan.syscalls().errors().isEmpty()))
                .put(Abi.Settings.ERRORS, plan.syscalls().errors().toByteArray())
                .putInt(Abi.Settings.TRACES_CALLS, flag(plan.pairsCalls()))
                .putInt(Abi.Settings.USES_TRAMPOLINE, flag(probes.usesTrampoline()))
                .putInt(Abi.Settings.EVALUATES, flag(plan.evaluates()))
                .putInt(
                        Abi.Settings.HAS_LATE_ENTRIES,
                        flag(probes.inKernel().stream().anyMatch(KernelSite::resumes)))
                .putInt(
                        Abi.Settings.HAS_GO,
                        flag(probes.areInGo() || probes.expected().isAny()))
                .putInt(Abi.Settings.STACK_BUFFERS, MapSizes.stackBuffers(plan))
                .putInt(Abi.Settings.STACK_BYTES, Math.min(Abi.STACK_DATA, rings.each() / 4))
                .putInt(Abi.Settings.FOLLOWS_MAPPINGS, flag(plan.followsMappings()))
                .putInt(Abi.Settings.MAX_FRAMES, request.tuning().maxStack())
                .putInt(Abi.Settings.USER_STACKS, flag(plan.eventsHaveUserStacks()))
                .putInt(Abi.Settings.KERNEL_STACKS, flag(request.details().kernelStacks()))
                .putInt(Abi.Settings.TIMES, flag(timing.isOn()))
                .putInt(Abi.Settings.TIMES_WAITS, flag(timing.takesWaits()))
                .putInt(Abi.Settings.TIMES_LOCKS, flag(timing.timesLocks()))
                .putInt(Abi.Settings.TIMES_LAST, flag(timing.timesLast()))
                .putLong(
                        Abi.Settings.REPORTS_OPEN_WAITS,
                        flag(request.time().lastingWaits().isPresent() && !plan.takesEachWait()))
                .putInt(Abi.Settings.FINDS_LEAKS, flag(plan.findsLeaks()))
                .putInt(
                        Abi.Settings.BLOCK_PERIOD,
                        request.mode() instanceof Mode.Leaks leaks ? leaks.sampledBytes() : 0)
                .putInt(Abi.Settings.SUMS_WAITS, flag(timing.sumsWaits()))
                .putInt(Abi.Settings.SUMS_RUNNING, flag(timing.sumsRunning()))
                .putLong(
                        Abi.Settings.LONG_WAIT,
                        plan.takesEachWait()
                                ? 0
                                : Stream.concat(
                                                request.time().longWaits().stream(),
                                                request.time().lastingWaits().stream())
                                        .mapToLong(Duration::toNanos)
                                        .min()
                                        .orElse(Long.MAX_VALUE))
                .putInt(Abi.Settings.WAKER_STACKS, flag(request.time().wakerStacks()))
                .putInt(
                        Abi.Settings.HAS_INSIDE,
                        flag(!request.selection().inside().isEmpty()))
                .putInt(
                        Abi.Settings.INSIDE_REQUESTS,
                        flag(!request.selection().insideRequests().isEmpty()))
                .putInt(Abi.Settings.READS_TLS, flag(plan.readsTls()))
                .put(Abi.Settings.SOCKET_CALLS, plan.readsSockets() ? RequestEvents.socketCalls() : new byte[0])
                .putInt(Abi.Settings.NESTS, flag(request.mode().nests()))
                .putInt(Abi.Settings.KEPT_DATA, probes.keptData())
                .putInt(Abi.Settings.WORKSPACES, MapSizes.workspaces())
                .putInt(Abi.Settings.SCRATCHES, MapSizes.scratches())
                .putInt(Abi.Settings.THREADS, threads)
                .putInt(Abi.Settings.CALL_SLOTS, MapSizes.callSlots(probes))
                .putInt(Abi.Settings.IS_TRANSLATED, flag(isTranslated))
                .putInt(Abi.Settings.BINDS_PROBES, flag(probes.areBound()))
                .putInt(Abi.Settings.CONTEXTS, flag(!plan.context().isEmpty()))
                .putInt(Abi.Settings.COUNTER_COUNT, plan.context().counts().size())
                .putInt(Abi.Settings.THREAD_COUNTERS, plan.context().ofThreads())
                .putInt(
                        Abi.Settings.SCRIPT_TABLES,
                        plan.script().map(script -> script.tables().size()).orElse(0))
                .putInt(
                        Abi.Settings.VISITED_TABLES,
                        plan.script().map(Actions::visitedTables).orElse(0))
                .putInt(
                        Abi.Settings.KEY_LISTS,
                        plan.script().map(MapSizes::keyLists).orElse(0))
                .putInt(
                        Abi.Settings.KEY_LIST_SIZE,
                        plan.script().map(script -> script.keyLists().bytes()).orElse(0))
                .putInt(Abi.Settings.MAY_LICENSE, flag(mayLicense))
                .putInt(Abi.Settings.MAY_SKIP, flag(PerfHooks.maySkip()))
                .putInt(Abi.Settings.FIRST_PROBE, plan.firstProbe())
                .putInt(Abi.Settings.COMM_COUNT, request.targeting().comms().size());
        for (int i = 0; i < request.targeting().comms().size(); i++) {
            byte[] name = request.targeting().comms().get(i).getBytes(UTF_8);
            settings.put(Abi.Settings.COMMS + i * Abi.COMM_SIZE, name, 0, Math.min(name.length, Abi.COMM_SIZE - 1));
        }
        BitSet cpus = new BitSet();
        scope.cpus().forEach(cpus::set);
        return settings.put(Abi.Settings.CPUS, cpus.toByteArray());
    }

    /** How long a thread may wait for its probes to be bound again. An emulated machine needs more than the usual. */
    private static Duration maxPause() {
        String seconds = System.getenv().getOrDefault("DOWSE_PAUSE_SECONDS", "");
        return Duration.ofSeconds(seconds.matches("\\d{1,3}") ? Integer.parseInt(seconds) : 1);
    }

    private static int grouping(Request request) {
        return switch (request.mode().summary().map(Mode.Summary::grouping).orElse(Request.Grouping.TOGETHER)) {
            case TOGETHER, BY_UNIT, BY_CONTAINER, BY_POD ->
                request.mode().groupValues().isEmpty() ? Abi.GROUP_NOTHING : Abi.GROUP_VALUE;
            case BY_PROCESS -> Abi.GROUP_PROCESS;
            case BY_THREAD -> Abi.GROUP_THREAD;
        };
    }

    private static int flag(boolean set) {
        return set ? 1 : 0;
    }
}
