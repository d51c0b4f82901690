package dev.dowse.linux.sys;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;

/** Something that the processor or the kernel counts, by its {@code perf_event_attr}. */
public record Counter(int type, long config) {
    private static final int HARDWARE = 0;
    private static final int SOFTWARE = 1;
    private static final int CACHE = 3;

    /** All counters, by their names in {@code perf list}. */
    public static SequencedMap<String, Counter> all() {
        SequencedMap<String, Counter> all = new LinkedHashMap<>();
        number(
                all,
                SOFTWARE,
                "cpu-clock",
                "task-clock",
                "page-faults faults",
                "context-switches cs",
                "cpu-migrations migrations",
                "minor-faults",
                "major-faults",
                "alignment-faults",
                "emulation-faults");
        // On a CPU, as against in a task, only the CPU's clock runs.
        all.put("task-clock", new Counter(SOFTWARE, 0));
        number(
                all,
                HARDWARE,
                "cycles cpu-cycles",
                "instructions",
                "cache-references",
                "cache-misses",
                "branches branch-instructions",
                "branch-misses",
                "bus-cycles",
                "stalled-cycles-frontend",
                "stalled-cycles-backend",
                "ref-cycles");
        List<String> caches = List.of("L1-dcache", "L1-icache", "LLC", "dTLB", "iTLB", "branch");
        List<String> operations = List.of("load", "store", "prefetch");
        for (int cache = 0; cache < caches.size(); cache++) {
            for (int operation = 0; operation < operations.size(); operation++) {
                String name = caches.get(cache) + "-" + operations.get(operation);
                long config = cache | (long) operation << 8;
                all.put(name + (name.endsWith("h") ? "es" : "s"), new Counter(CACHE, config));
                all.put(name + "-misses", new Counter(CACHE, config | 1 << 16));
            }
        }
        return all;
    }

    private static void number(Map<String, Counter> all, int type, String... spellings) {
        for (int config = 0; config < spellings.length; config++) {
            for (String name : spellings[config].split(" ", -1)) {
                all.put(name, new Counter(type, config));
            }
        }
    }
}
