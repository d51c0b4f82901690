package dev.dowse.capture.sources;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Hook;
import dev.dowse.capture.load.PerfHooks;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.plan.KernelSite;
import dev.dowse.request.EventSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Serves the tracepoints syscalls:* from those of raw_syscalls, whose records are laid out alike. A kernel that
 * preempts raw hooks also preempts and skips the programs on syscalls:*, perf events though they are.
 */
final class SyscallTracepoints {
    // These two hooks have no raw form.
    private static final Hook ENTRIES = new Hook("entry_tracepoints", Skipped.KERNEL_PROBES, PerfHooks.Point.SYS_ENTER);
    private static final Hook EXITS = new Hook("exit_tracepoints", Skipped.KERNEL_PROBES, PerfHooks.Point.SYS_EXIT);

    private static final Pattern NAME = Pattern.compile("syscalls:sys_(enter|exit)_(\\w+)");

    /**
     * The syscalls' names, by the names that their tracepoints take from the kernel's functions, where the two differ.
     */
    private static final Map<String, String> CALLS = Map.of(
            "newstat", "stat",
            "newfstat", "fstat",
            "newlstat", "lstat",
            "newuname", "uname",
            "sendfile64", "sendfile",
            "umount", "umount2");

    private record Served(Hook hook, int number) {}

    private final Map<Integer, Served> bySite = new HashMap<>();

    SyscallTracepoints(List<KernelSite> sites) {
        for (KernelSite site : sites) {
            Matcher name = NAME.matcher(site.label());
            if (site.kind() == EventSpec.Probe.Kind.TRACEPOINT && name.matches() && PerfHooks.areUsed()) {
                Hook hook = name.group(1).equals("enter") ? ENTRIES : EXITS;
                String call = CALLS.getOrDefault(name.group(2), name.group(2));
                SyscallTable.get().entries().stream()
                        .filter(entry ->
                                entry.id() < Abi.COMPAT_BASE && entry.name().equals(call))
                        .forEach(entry -> bySite.put(site.index(), new Served(hook, entry.id())));
            }
        }
    }

    boolean serves(KernelSite site) {
        return bySite.containsKey(site.index());
    }

    boolean isEmpty() {
        return bySite.isEmpty();
    }

    private List<Hook> hooks() {
        return bySite.values().stream().map(Served::hook).distinct().toList();
    }

    void prepare(BpfObject object) {
        hooks().forEach(hook -> hook.enable(object));
        object.resize("syscall_sites", isEmpty() ? 1 : 2 * Abi.COMPAT_BASE);
    }

    void attach(BpfPrograms bpf) {
        bySite.forEach((site, served) -> bpf.map("syscall_sites")
                .put(2 * served.number() + (served.hook().equals(EXITS) ? 1 : 0), site + 1));
        hooks().forEach(hook -> hook.attach(bpf));
    }
}
