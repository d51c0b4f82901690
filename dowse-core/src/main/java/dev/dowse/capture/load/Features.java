package dev.dowse.capture.load;

import dev.dowse.linux.kernel.Release;
import dev.dowse.linux.sys.BpfProgram;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.Plan;
import dev.dowse.plan.ProbedFile;
import dev.dowse.plan.Probes;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What this host allows, found by trying. Listing a feature in DOWSE_DISABLE forces its fallback. */
public final class Features {
    private static final Path BTF = Path.of("/sys/kernel/btf/vmlinux");

    private Features() {}

    public static boolean uprobeLinks() {
        return !isDisabled("uprobe_multi") && BpfProgram.hasUprobeLinks();
    }

    static boolean translates() {
        return !isDisabled("translation");
    }

    /** Whether a hook on the mmap lock is cheap: before Linux 6.6, most page faults take that lock. */
    public static boolean faultsWithoutMmapLock() {
        return Release.running().isAtLeast(6, 6);
    }

    public static boolean pauses() {
        return !isDisabled("pause");
    }

    /**
     * Whether a plan's busy functions may change to the trampoline. Before Linux 6.14 a process's uretprobe also
     * replaces return addresses in its children, or needs a syscall that a seccomp filter can forbid.
     */
    static boolean mayLicense(Plan plan) {
        Probes probes = plan.probes();
        return plan.script().isEmpty()
                && plan.context().counts().isEmpty()
                && plan.request().selection().inside().isEmpty()
                && !plan.readsTls()
                && probes.areBound()
                // No guard can go into a patched page.
                && probes.patched().isEmpty()
                && probes.files().stream().map(ProbedFile::pid).distinct().count() == 1
                && probes.sites().stream().anyMatch(site -> site.ownExits().isPresent())
                && Release.running().isAtLeast(6, 14)
                && uprobeLinks()
                && pauses();
    }

    static boolean isDisabled(String feature) {
        return List.of(System.getenv().getOrDefault("DOWSE_DISABLE", "").split(",", -1))
                .contains(feature);
    }

    public static void requireKernelTypes() {
        if (!Files.isReadable(BTF)) {
            throw new SystemException(
                    "there is no " + BTF + "; mount /sys, or use a kernel with CONFIG_DEBUG_INFO_BTF");
        }
    }
}
