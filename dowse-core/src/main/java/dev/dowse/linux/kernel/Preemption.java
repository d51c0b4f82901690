package dev.dowse.linux.kernel;

import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.SystemException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.Supplier;
import java.util.regex.Pattern;

/** Where the kernel lets one thread take the CPU from another that is in a BPF program. */
public final class Preemption {
    private static final Pattern MODEL = Pattern.compile("Dynamic Preempt: (\\w+)");

    private Preemption() {}

    /** Whether a BPF program on a tracepoint can be preempted. If the kernel does not say, the answer is yes. */
    public static boolean reachesTracepoints() {
        try {
            return reachesTracepoints(
                    Release.running(), Files.readString(Path.of("/proc/sys/kernel/version")), Preemption::log);
        } catch (IOException e) {
            return true;
        }
    }

    /** The log is asked, and not the command line, since a kernel ignores a model that it was built without. */
    static boolean reachesTracepoints(Release release, String build, Supplier<String> log) {
        return release.isAtLeast(7, 0)
                && build.contains("PREEMPT")
                && MODEL.matcher(log.get())
                        .results()
                        .reduce((_, later) -> later)
                        .filter(model -> model.group(1).matches("none|voluntary"))
                        .isEmpty();
    }

    private static String log() {
        try {
            return Libc.kernelLog();
        } catch (SystemException e) {
            return "";
        }
    }
}
