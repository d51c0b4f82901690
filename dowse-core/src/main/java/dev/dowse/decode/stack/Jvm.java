package dev.dowse.decode.stack;

import dev.dowse.linux.proc.Task;
import java.util.Map;

/** What is known of a JVM whose frames cannot be read. Its perf map is of use only if it keeps frame pointers. */
final class Jvm {
    private static final String FLAG = "PreserveFramePointer";

    private Jvm() {}

    /** Whether a JVM keeps frame pointers, as far as its arguments and environment say. */
    static boolean preservesFramePointer(Task process) {
        Map<String, String> environment = process.environment();
        String options = environment.getOrDefault("JAVA_TOOL_OPTIONS", "") + " "
                + environment.getOrDefault("JDK_JAVA_OPTIONS", "") + " " + process.text("cmdline") + " "
                + environment.getOrDefault("_JAVA_OPTIONS", "");
        return options.lastIndexOf("-XX:+" + FLAG) > options.lastIndexOf("-XX:-" + FLAG);
    }
}
