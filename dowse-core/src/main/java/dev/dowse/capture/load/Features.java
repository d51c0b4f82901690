package dev.dowse.capture.load;

import dev.dowse.linux.sys.BpfProgram;
import dev.dowse.linux.sys.SystemException;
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

    public static boolean pauses() {
        return !isDisabled("pause");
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
