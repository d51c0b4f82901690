package dev.dowse.capture.sources;

import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Source;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.PerfEvents;
import java.util.Set;

/** Page faults, from one software perf event for each kind on each CPU. */
public record FaultSource(Set<Boolean> kinds) implements Source {
    @Override
    public void prepare(BpfObject object) {
        object.enable("page_fault");
    }

    @Override
    public void attach(BpfPrograms bpf) {
        for (boolean major : kinds) {
            bpf.hookEachCpu("page_fault", cpu -> PerfEvents.faults(major, cpu), major ? 1 : 0);
        }
    }
}
