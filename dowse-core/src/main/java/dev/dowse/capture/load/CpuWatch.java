package dev.dowse.capture.load;

import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.PerfEvents;
import dev.dowse.linux.sys.SystemException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.IntConsumer;
import java.util.function.UnaryOperator;

/**
 * Finds the CPUs whose perf events have been silent. When a CPU goes offline the kernel switches its events off for
 * good, and tells nobody. A clock among them then stands still.
 */
final class CpuWatch {
    /** The coarsest clocks count the scheduler's ticks. */
    private static final long LONGEST_STEP_NANOS = 20_000_000;

    private final Map<Integer, Descriptor> clocks = new HashMap<>();

    /** {@code keeper} sees to it that a descriptor is closed. */
    CpuWatch(UnaryOperator<Descriptor> keeper) {
        onEachCpu(cpu -> clocks.put(cpu, keeper.apply(PerfEvents.stopwatch(cpu))));
    }

    /** Runs something that opens a perf event, for each CPU that is online. */
    static void onEachCpu(IntConsumer opener) {
        for (int cpu = 0; cpu < BpfObject.possibleCpus(); cpu++) {
            try {
                opener.accept(cpu);
            } catch (SystemException e) {
                boolean isOffline = e.errno() == Errno.ENODEV;
                if (!isOffline) {
                    throw e;
                }
            }
        }
    }

    /** The reasons for gaps: one for each CPU that has gone offline or come online. */
    List<String> gaps() {
        List<String> gaps = new ArrayList<>();
        String missing = ", and its page faults, samples and counters are missing since";
        clocks.forEach((cpu, clock) -> {
            if (!runs(clock)) {
                gaps.add("CPU " + cpu + " went offline" + missing);
            }
        });
        onEachCpu(cpu -> {
            if (!clocks.containsKey(cpu)) {
                PerfEvents.stopwatch(cpu).close();
                gaps.add("CPU " + cpu + " came online" + missing);
            }
        });
        return gaps;
    }

    private static boolean runs(Descriptor clock) {
        long before = read(clock);
        if (read(clock) == before) {
            LockSupport.parkNanos(LONGEST_STEP_NANOS);
        }
        return read(clock) != before;
    }

    private static long read(Descriptor clock) {
        ByteBuffer count = Memory.allocate(Long.BYTES);
        clock.read(count);
        return count.getLong(0);
    }
}
