package dev.dowse.capture;

import dev.dowse.process.Task;
import dev.dowse.sys.BpfProgram;
import dev.dowse.sys.Errno;
import dev.dowse.sys.SystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** What this host allows, found by trying. Listing a feature in DOWSE_DISABLE forces its fallback. */
public final class Features {
    private static final int CAP_SYS_ADMIN = 21;
    private static final int CAP_PERFMON = 38;
    private static final int CAP_BPF = 39;
    private static final Path BTF = Path.of("/sys/kernel/btf/vmlinux");

    private Features() {}

    public static boolean uprobeLinks() {
        return !isDisabled("uprobe_multi") && BpfProgram.hasUprobeLinks();
    }

    static boolean translates() {
        return !isDisabled("translation");
    }

    static boolean holds() {
        return !isDisabled("hold");
    }

    private static boolean isDisabled(String feature) {
        return List.of(System.getenv().getOrDefault("DOWSE_DISABLE", "").split(",", -1))
                .contains(feature);
    }

    public static void requirePrivileges() {
        long held = Long.parseUnsignedLong(Task.self().field("status", "CapEff").orElse("0"), 16);
        long both = 1L << CAP_BPF | 1L << CAP_PERFMON;
        if ((held >> CAP_SYS_ADMIN & 1) == 0 && (held & both) != both) {
            throw new SystemException(
                    "tracing needs root, or the capabilities CAP_BPF and CAP_PERFMON; run it with sudo",
                    new SystemException("no privileges", Errno.EPERM));
        }
    }

    public static void requireKernelTypes() {
        if (!Files.isReadable(BTF)) {
            throw new SystemException(
                    "there is no " + BTF + "; mount /sys, or use a kernel with CONFIG_DEBUG_INFO_BTF");
        }
    }
}
