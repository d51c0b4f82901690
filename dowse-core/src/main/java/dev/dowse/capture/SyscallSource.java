package dev.dowse.capture;

import dev.dowse.abi.Abi;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Scope;
import dev.dowse.sys.BpfObject;
import dev.dowse.sys.Memory;
import dev.dowse.syscall.CopyPlan;
import dev.dowse.syscall.Signature;
import dev.dowse.syscall.SyscallTable;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** Hooks every syscall's entry and exit, and tells the kernel side what to copy for the chosen ones. */
final class SyscallSource implements Source {
    private static final List<String> HOOKS = List.of("syscall_exit", "syscall_entry");

    private final Plan plan;
    /** Made while the programs are being loaded. */
    private final CompletableFuture<Layout> layout;

    private record Layout(ByteBuffer plans, ByteBuffer variantKeys, ByteBuffer variants, int variantCount) {}

    SyscallSource(Plan plan) {
        this.plan = plan;
        this.layout = CompletableFuture.supplyAsync(this::layOut, work -> Threads.start("plans", work));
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
        Layout ready = layout.join();
        kernel.mapped("plans", ready.plans().capacity())
                .put(0, ready.plans(), 0, ready.plans().capacity());
        kernel.map("variants").putAll(ready.variantKeys(), ready.variants(), ready.variantCount());
        HOOKS.forEach(kernel::hook);
    }

    private Layout layOut() {
        SyscallTable table = SyscallTable.get();
        ByteBuffer plans = Memory.allocate((Abi.OTHER_SYSCALLS + 1) * Abi.Plan.BYTES);
        ByteBuffer keys = Memory.allocate(Abi.MAX_VARIANTS * Abi.VariantKey.BYTES);
        ByteBuffer variants = Memory.allocate(Abi.MAX_VARIANTS * Abi.Plan.BYTES);
        int count = 0;
        // A number without a name is still reported.
        plan.syscalls().stream()
                .forEach(id -> plans.putShort(id * Abi.Plan.BYTES + Abi.Plan.FLAGS, (short) Abi.PLAN_SELECTED));
        for (SyscallTable.Entry entry : table.entries()) {
            if (!plan.syscalls().get(entry.id())) {
                continue;
            }
            Signature signature = table.signature(entry.id());
            copyPlan(signature).writeTo(plans, entry.id() * Abi.Plan.BYTES);
            for (Map.Entry<Integer, Signature> variant : signature.variants().entrySet()) {
                keys.putInt(count * Abi.VariantKey.BYTES + Abi.VariantKey.ID, entry.id());
                keys.putInt(count * Abi.VariantKey.BYTES + Abi.VariantKey.COMMAND, variant.getKey());
                copyPlan(variant.getValue()).writeTo(variants, count++ * Abi.Plan.BYTES);
            }
        }
        return new Layout(plans, keys, variants, count);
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
