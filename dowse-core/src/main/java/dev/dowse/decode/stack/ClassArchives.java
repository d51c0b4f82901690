package dev.dowse.decode.stack;

import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import java.util.List;

/**
 * A JVM maps the JDK's classes from an archive, and never touches most of their names and lines. The BPF programs cannot
 * read a page that has not been touched, and the tracer cannot once the process has ended. So the tracer touches them.
 */
public final class ClassArchives {
    /** At a fault, the kernel maps this much of a file around the address. */
    private static final int MAPPED_AT_ONCE = 64 << 10;

    private static final long MOST_BYTES = 64 << 20;

    private ClassArchives() {}

    /** Has the pages of a JVM's archives mapped. False if it has none, or not yet. */
    public static boolean touch(Task jvm) {
        List<Task.Code> archives = jvm.mappings().stream()
                .filter(mapping ->
                        mapping.path().endsWith(".jsa") || mapping.path().endsWith(".aot"))
                .toList();
        try (ProcessMemory memory = new ProcessMemory(jvm)) {
            long left = MOST_BYTES;
            for (Task.Code archive : archives) {
                for (long at = archive.start(); at < archive.end() && left > 0; at += MAPPED_AT_ONCE) {
                    left = memory.read(at, 1).isPresent() ? left - MAPPED_AT_ONCE : 0;
                }
            }
        }
        return !archives.isEmpty();
    }
}
