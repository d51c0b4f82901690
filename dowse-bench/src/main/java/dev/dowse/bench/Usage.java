package dev.dowse.bench;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What a process has used so far, and holds at one moment.
 *
 * @param bpfSeconds the run time of its BPF programs, which the kernel counts only while it is asked to
 * @param mapMegabytes the kernel's memory for its BPF maps
 * @param mappedMegabytes how much of those, such as the rings, is resident in the process too
 */
record Usage(
        double seconds,
        double cpuSeconds,
        double bpfSeconds,
        double residentMegabytes,
        double mapMegabytes,
        double mappedMegabytes) {
    private static final double TICKS_IN_SECOND = 100;

    static Usage of(long pid) throws IOException {
        Path process = Path.of("/proc", Long.toString(pid));
        String stat = Files.readString(process.resolve("stat"));
        String[] afterName = stat.substring(stat.lastIndexOf(')') + 2).split(" ", -1);
        Map<Long, Long> runNanos = new HashMap<>();
        Map<Long, Long> mapBytes = new HashMap<>();
        for (Path descriptor : list(process.resolve("fdinfo"))) {
            Map<String, Long> info = numbers(descriptor);
            if (info.containsKey("run_time_ns")) {
                runNanos.put(info.getOrDefault("prog_id", 0L), info.get("run_time_ns"));
            } else if (info.containsKey("map_id")) {
                mapBytes.put(info.get("map_id"), info.getOrDefault("memlock", 0L));
            }
        }
        return new Usage(
                System.nanoTime() / 1e9,
                (Long.parseLong(afterName[11]) + Long.parseLong(afterName[12])) / TICKS_IN_SECOND,
                sum(runNanos) / 1e9,
                numbers(process.resolve("status")).getOrDefault("VmRSS", 0L) / 1024.0,
                sum(mapBytes) / 1024.0 / 1024,
                mappedKilobytes(process) / 1024.0);
    }

    private static long mappedKilobytes(Path process) throws IOException {
        long kilobytes = 0;
        boolean isMap = false;
        for (String line : Files.readAllLines(process.resolve("smaps"))) {
            isMap |= line.endsWith("anon_inode:bpf-map");
            if (isMap && line.startsWith("Rss:")) {
                kilobytes += Long.parseLong(line.replaceAll("\\D", ""));
                isMap = false;
            }
        }
        return kilobytes;
    }

    /** The process and its maps together. */
    double megabytes() {
        return residentMegabytes + mapMegabytes - mappedMegabytes;
    }

    private static long sum(Map<Long, Long> amounts) {
        return amounts.values().stream().mapToLong(Long::longValue).sum();
    }

    private static List<Path> list(Path folder) throws IOException {
        try (Stream<Path> entries = Files.list(folder)) {
            return entries.toList();
        }
    }

    /** The lines of the form "name: number"; none for a descriptor that has just been closed. */
    private static Map<String, Long> numbers(Path file) throws IOException {
        Map<String, Long> numbers = new HashMap<>();
        try {
            Files.readAllLines(file).stream()
                    .map(line -> line.split(":?\\s+", -1))
                    .filter(words -> words.length > 1 && words[1].matches("\\d{1,18}"))
                    .forEach(words -> numbers.put(words[0], Long.valueOf(words[1])));
            return numbers;
        } catch (NoSuchFileException e) {
            return numbers;
        }
    }

    /** The percentage of one core that the process has used since an earlier moment. */
    double cpuSince(Usage earlier) {
        return 100 * (cpuSeconds - earlier.cpuSeconds) / (seconds - earlier.seconds);
    }

    double bpfSince(Usage earlier) {
        return 100 * (bpfSeconds - earlier.bpfSeconds) / (seconds - earlier.seconds);
    }
}
