package dev.dowse.capture.load;

import dev.dowse.capture.rings.Skipped;
import dev.dowse.linux.sys.BpfProgram;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Finds out which programs the kernel has skipped because their CPU was in one already. Any thread may use it. */
public final class SkipWatch {
    private final Map<BpfProgram, Skipped> watched = new HashMap<>();
    private final Map<BpfProgram, Long> misses = new HashMap<>();

    public synchronized void watch(BpfProgram program, Skipped ifSkipped) {
        watched.put(program, ifSkipped);
    }

    /** What has been skipped since the last call. */
    public synchronized Set<Skipped> look() {
        Set<Skipped> found = EnumSet.noneOf(Skipped.class);
        watched.forEach((program, ifSkipped) -> {
            long now = program.misses();
            if (now != misses.getOrDefault(program, 0L)) {
                misses.put(program, now);
                found.add(ifSkipped);
            }
        });
        return found;
    }
}
