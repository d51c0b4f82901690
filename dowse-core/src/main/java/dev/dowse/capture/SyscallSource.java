package dev.dowse.capture;

import dev.dowse.abi.Abi;
import dev.dowse.plan.Plan;
import dev.dowse.plan.Scope;
import dev.dowse.sys.BpfMap;
import dev.dowse.sys.BpfObject;
import dev.dowse.sys.Memory;
import dev.dowse.syscall.CopyPlan;
import dev.dowse.syscall.Signature;
import dev.dowse.syscall.SyscallTable;
import java.nio.ByteBuffer;
import java.util.List;

/** Hooks every syscall's entry and exit, and tells the kernel side what to copy for the chosen ones. */
final class SyscallSource implements Source {
    private static final List<String> HOOKS = List.of("syscall_exit", "syscall_entry");

    private final Plan plan;
    private final SyscallTable table = SyscallTable.get();

    SyscallSource(Plan plan) {
        this.plan = plan;
    }

    /** Across a whole machine it would list every idle thread, and sampling has not admitted such calls. */
    private boolean findsBlocked() {
        Scope scope = plan.scope();
        boolean isRunning = !scope.isMarked() || scope.launch().isEmpty();
        boolean isWide = scope.kind() == Abi.SCOPE_MACHINE || scope.kind() == Abi.SCOPE_CPUS;
        return isRunning && !isWide && plan.request().syscallPeriod().isZero();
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
        ByteBuffer plans = kernel.mapped("plans", (Abi.OTHER_SYSCALLS + 1) * Abi.Plan.BYTES);
        plan.syscalls().stream()
                .forEach(id -> plans.putShort(id * Abi.Plan.BYTES + Abi.Plan.FLAGS, (short) Abi.PLAN_SELECTED));
        BpfMap variants = kernel.map("variants");
        ByteBuffer key = Memory.allocate(Abi.VariantKey.BYTES);
        for (SyscallTable.Entry entry : table.entries()) {
            if (plan.syscalls().get(entry.id())) {
                Signature signature = table.signature(entry.id());
                copyPlan(signature).writeTo(plans, entry.id() * Abi.Plan.BYTES);
                signature.variants().forEach((command, variant) -> {
                    ByteBuffer value = Memory.allocate(Abi.Plan.BYTES);
                    copyPlan(variant).writeTo(value, 0);
                    variants.put(
                            key.putInt(Abi.VariantKey.ID, entry.id()).putInt(Abi.VariantKey.COMMAND, command), value);
                });
            }
        }
        HOOKS.forEach(kernel::hook);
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
