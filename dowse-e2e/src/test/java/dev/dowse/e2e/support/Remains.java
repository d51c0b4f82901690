package dev.dowse.e2e.support;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Where to look for what a tracer could leave behind. */
public final class Remains {
    private Remains() {}

    /** The ids of what a process holds of one kind: "link", "prog" or "map". */
    public static List<String> held(long pid, String kind) {
        String label = kind + "_id:";
        return Stream.ofNullable(new File("/proc/" + pid + "/fdinfo").listFiles())
                .flatMap(Stream::of)
                .flatMap(file -> {
                    try {
                        return Job.read(file.toPath()).lines();
                    } catch (UncheckedIOException closedMeanwhile) {
                        return Stream.empty();
                    }
                })
                .filter(line -> line.startsWith(label))
                .map(line -> line.substring(label.length()).strip())
                .toList();
    }

    /** The code of a process's program, as it is in memory now. */
    public static ByteBuffer code(Job job) throws IOException {
        String[] range = job.proc("maps")
                .lines()
                .filter(line -> line.contains("r-xp"))
                .findFirst()
                .orElseThrow()
                .split("[- ]", 3);
        long start = Long.parseLong(range[0], 16);
        ByteBuffer code = ByteBuffer.allocate((int) (Long.parseLong(range[1], 16) - start));
        try (FileChannel memory = FileChannel.open(Path.of("/proc/" + job.pid() + "/mem"))) {
            memory.read(code, start);
        }
        return code.flip();
    }

    public static long residentMegabytes(Job job) {
        return Long.parseLong(job.proc("statm").split(" ", -1)[1]) >> 8;
    }

    public static int descriptors(Job job) {
        return new File("/proc/" + job.pid() + "/fd").list().length;
    }
}
