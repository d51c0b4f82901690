package dev.dowse.capture;

import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.PerfEvents;
import java.util.Set;

/** Page faults, from one software perf event for each kind on each CPU. */
record FaultSource(Set<Boolean> kinds) implements Source {
    @Override
    public void prepare(BpfObject object) {
        object.enable("page_fault");
    }

    @Override
    public void attach(BpfPrograms kernel) {
        for (boolean major : kinds) {
            kernel.hookEachCpu("page_fault", cpu -> PerfEvents.faults(major, cpu), major ? 1 : 0);
        }
    }
}
