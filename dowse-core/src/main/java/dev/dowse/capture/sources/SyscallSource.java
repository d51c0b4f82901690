package dev.dowse.capture.sources;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Hook;
import dev.dowse.capture.load.MapSizes;
import dev.dowse.capture.load.PerfHooks;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.capture.rings.Threads;
import dev.dowse.decode.syscall.CopyPlan;
import dev.dowse.decode.syscall.Signature;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.language.expr.Routines;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Memory;
import dev.dowse.plan.LeakEvents;
import dev.dowse.plan.SyscallFilter;
import dev.dowse.plan.SyscallPlan;
import dev.dowse.request.RequestException;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Hooks every syscall's entry and exit, and tells the BPF programs what to copy for the chosen ones. */
public final class SyscallSource implements Source {
    private static final List<Hook> HOOKS = List.of(
            new Hook("syscall_exit", Skipped.SYSCALLS, PerfHooks.Point.SYS_EXIT),
            new Hook("syscall_entry", Skipped.SYSCALLS, PerfHooks.Point.SYS_ENTER));

    private static final int PLANS_SIZE = (Abi.OTHER_SYSCALLS + 1) * Abi.Plan.BYTES;

    /** Room for the steps of the filters that are added while the trace runs. */
    private static final int SPARE_STEPS = 1 << 17;

    private final SyscallPlan plan;
    private final int stepRoom;
    private int stepsWritten;
    private final BitSet installed = new BitSet();
    private @Nullable ByteBuffer plans;
    /** The tables of what to copy for each syscall, which are made while the programs are being loaded. */
    private final CompletableFuture<Layout> layout;

    private record Layout(ByteBuffer plans, ByteBuffer variantKeys, ByteBuffer variants, int variantCount) {}

    public SyscallSource(SyscallPlan plan) {
        this.plan = plan;
        plan.filters().values().forEach(this::routineOf);
        this.stepRoom = plan.routines().size() + (plan.takesFilters() ? SPARE_STEPS : 0);
        this.layout = CompletableFuture.supplyAsync(() -> layOut(plan.ids()), work -> Threads.start("plans", work));
    }

    @Override
    public void prepare(BpfObject object) {
        HOOKS.forEach(hook -> hook.enable(object));
        if (plan.findsBlocked()) {
            object.enable("find_blocked");
        }
        object.resize("variants", Abi.MAX_VARIANTS);
        if (plan.takesFilters()) {
            object.resize("workspaces", MapSizes.workspaces());
            object.resize("steps", stepRoom);
        }
    }

    @Override
    public void attach(BpfPrograms bpf) {
        plans = bpf.mapped("plans", PLANS_SIZE);
        install(bpf, layout.join(), plan.ids());
        select(bpf, plan.ids(), plan.filters());
        HOOKS.forEach(hook -> hook.attach(bpf));
    }

    /** Throws unless the selection can be made, and undone again. */
    public void requireRoom(SyscallSelection selection) {
        if (selection.stepsInReserve() > 0 && !plan.takesFilters()) {
            throw new RequestException(
                    "a filtered syscall cannot be added to a trace that began with only unfiltered ones; start another");
        }
        if (plan.routines().size() + selection.stepsInReserve() > stepRoom) {
            throw new RequestException("this trace has had too many different filters on syscalls; stop and start it");
        }
    }

    /** Changes which syscalls are taken. A syscall that has begun still gets its exit. */
    public void select(BpfPrograms bpf, BitSet wanted, Map<Integer, SyscallFilter> filters) {
        Map<Integer, Integer> routines = store(bpf, filters);
        BitSet fresh = (BitSet) wanted.clone();
        fresh.andNot(installed);
        if (!fresh.isEmpty()) {
            install(bpf, layOut(fresh), fresh);
        }
        wanted.stream()
                .forEach(id -> requireNonNull(plans)
                        .putInt(id * Abi.Plan.BYTES + Abi.Plan.FILTER, routines.getOrDefault(id, Routines.NONE)));
        installed.stream().forEach(id -> setSelected(id, wanted.get(id)));
    }

    private int routineOf(SyscallFilter filter) {
        return plan.routines().guard(filter.conditions());
    }

    /** Routines are only ever added, since a syscall that is under way may still need its own. */
    private Map<Integer, Integer> store(BpfPrograms bpf, Map<Integer, SyscallFilter> filters) {
        Map<Integer, Integer> found = new HashMap<>();
        filters.forEach((id, filter) -> found.put(id, routineOf(filter)));
        if (found.values().stream().anyMatch(routine -> routine >= stepsWritten)) {
            Routines routines = plan.routines();
            ByteBuffer steps = Memory.allocate(routines.size() * Abi.Step.BYTES);
            routines.writeTo(steps, 0);
            bpf.map("steps").fill(steps, routines.size());
            stepsWritten = routines.size();
        }
        filters.forEach((id, filter) ->
                found.computeIfPresent(id, (_, routine) -> routine | (filter.waitsForReturn() ? Abi.FILTER_WAITS : 0)));
        return found;
    }

    private void install(BpfPrograms bpf, Layout ready, BitSet ids) {
        if (ready.variantCount() > 0) {
            bpf.map("variants").putAll(ready.variantKeys(), ready.variants(), ready.variantCount());
        }
        ids.stream().forEach(id -> {
            int at = id * Abi.Plan.BYTES;
            // A hook may be looking, so a plan is whole before it is selected.
            short flags = ready.plans().getShort(at + Abi.Plan.FLAGS);
            ready.plans().putShort(at + Abi.Plan.FLAGS, (short) (flags & ~Abi.PLAN_SELECTED));
            requireNonNull(plans).put(at, ready.plans(), at, Abi.Plan.BYTES);
        });
        installed.or(ids);
    }

    private void setSelected(int id, boolean isSelected) {
        int at = id * Abi.Plan.BYTES + Abi.Plan.FLAGS;
        int others = requireNonNull(plans).getShort(at) & ~Abi.PLAN_SELECTED;
        VarHandle.fullFence();
        plans.putShort(at, (short) (isSelected ? others | Abi.PLAN_SELECTED : others));
    }

    private Layout layOut(BitSet ids) {
        SyscallTable table = SyscallTable.get();
        ByteBuffer laidOut = Memory.allocate(PLANS_SIZE);
        ByteBuffer keys = Memory.allocate(Abi.MAX_VARIANTS * Abi.VariantKey.BYTES);
        ByteBuffer variants = Memory.allocate(Abi.MAX_VARIANTS * Abi.Plan.BYTES);
        int count = 0;
        for (SyscallTable.Entry entry : table.entries()) {
            if (!ids.get(entry.id())) {
                continue;
            }
            Signature signature = table.signature(entry.id());
            copyPlan(signature).writeTo(laidOut, entry.id() * Abi.Plan.BYTES);
            if (plan.findsLeaks()) {
                laidOut.putInt(entry.id() * Abi.Plan.BYTES + Abi.Plan.PAIRING, LeakEvents.pairingOf(entry));
            }
            for (Map.Entry<Integer, Signature> variant : signature.variants().entrySet()) {
                keys.putInt(count * Abi.VariantKey.BYTES + Abi.VariantKey.ID, entry.id());
                keys.putInt(count * Abi.VariantKey.BYTES + Abi.VariantKey.COMMAND, variant.getKey());
                copyPlan(variant.getValue()).writeTo(variants, count++ * Abi.Plan.BYTES);
            }
        }
        return new Layout(laidOut, keys, variants, count);
    }

    private CopyPlan copyPlan(Signature signature) {
        return signature.plan(plan.stringLimit(), plan.paths().isPresent());
    }

    @Override
    public void started(BpfPrograms bpf) {
        if (plan.findsBlocked()) {
            bpf.program("find_blocked").iterate(0);
        }
    }
}
