package dev.dowse.capture;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Scope;
import dev.dowse.sys.BpfObject;
import dev.dowse.sys.Memory;
import dev.dowse.syscall.CopyPlan;
import dev.dowse.syscall.Signature;
import dev.dowse.syscall.SyscallTable;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Hooks every syscall's entry and exit, and tells the kernel side what to copy for the chosen ones. */
final class SyscallSource implements Source {
    private static final List<String> HOOKS = List.of("syscall_exit", "syscall_entry");

    private static final int PLANS_SIZE = (Abi.OTHER_SYSCALLS + 1) * Abi.Plan.BYTES;

    private final Plan plan;
    private final BitSet installed = new BitSet();
    private @Nullable ByteBuffer plans;
    /** Made while the programs are being loaded. */
    private final CompletableFuture<Layout> layout;

    private record Layout(ByteBuffer plans, ByteBuffer variantKeys, ByteBuffer variants, int variantCount) {}

    SyscallSource(Plan plan) {
        this.plan = plan;
        this.layout =
                CompletableFuture.supplyAsync(() -> layOut(plan.syscalls()), work -> Threads.start("plans", work));
    }

    /** Across a whole machine it would list every idle thread, and sampling has not admitted such calls. */
    private boolean findsBlocked() {
        Scope scope = plan.scope();
        boolean isRunning = !scope.isMarked() || scope.launch().isEmpty();
        boolean isWide = scope.kind() == Abi.SCOPE_MACHINE || scope.kind() == Abi.SCOPE_CPUS;
        return isRunning
                && !isWide
                && plan.request().syscallPeriod().isZero()
                && plan.request().inside().isEmpty();
    }

    @Override
    public void prepare(BpfObject object) {
        HOOKS.forEach(object::enable);
        if (findsBlocked()) {
            object.enable("find_blocked");
        }
        object.resize("variants", Abi.MAX_VARIANTS);
    }

    @Override
    public void attach(Kernel kernel) {
        plans = kernel.mapped("plans", PLANS_SIZE);
        install(kernel, layout.join(), plan.syscalls());
        HOOKS.forEach(kernel::hook);
    }

    /** Changes which syscalls are taken. One that has begun still gets its exit. */
    void select(Kernel kernel, BitSet wanted) {
        BitSet fresh = (BitSet) wanted.clone();
        fresh.andNot(installed);
        if (!fresh.isEmpty()) {
            install(kernel, layOut(fresh), fresh);
        }
        installed.stream().forEach(id -> setSelected(id, wanted.get(id)));
    }

    private void install(Kernel kernel, Layout ready, BitSet ids) {
        if (ready.variantCount() > 0) {
            kernel.map("variants").putAll(ready.variantKeys(), ready.variants(), ready.variantCount());
        }
        ids.stream().forEach(id -> {
            int at = id * Abi.Plan.BYTES;
            // A hook may be looking, so a plan is whole before it is selected.
            short flags = ready.plans().getShort(at + Abi.Plan.FLAGS);
            ready.plans().putShort(at + Abi.Plan.FLAGS, (short) (flags & ~Abi.PLAN_SELECTED));
            requireNonNull(plans).put(at, ready.plans(), at, Abi.Plan.BYTES);
            setSelected(id, true);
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
            for (Map.Entry<Integer, Signature> variant : signature.variants().entrySet()) {
                keys.putInt(count * Abi.VariantKey.BYTES + Abi.VariantKey.ID, entry.id());
                keys.putInt(count * Abi.VariantKey.BYTES + Abi.VariantKey.COMMAND, variant.getKey());
                copyPlan(variant.getValue()).writeTo(variants, count++ * Abi.Plan.BYTES);
            }
        }
        return new Layout(laidOut, keys, variants, count);
    }

    private CopyPlan copyPlan(Signature signature) {
        return signature.plan(plan.request().stringLimit(), plan.paths().isPresent());
    }

    @Override
    public void started(Kernel kernel) {
        if (findsBlocked()) {
            kernel.program("find_blocked").iterate(0);
        }
    }

    @Override
    public void finish(Kernel kernel) {
        long misses =
                HOOKS.stream().mapToLong(hook -> kernel.program(hook).misses()).sum();
        if (misses > 0) {
            kernel.gap("the kernel skipped a syscall hook " + misses + " times, here or in other processes");
        }
    }
}
