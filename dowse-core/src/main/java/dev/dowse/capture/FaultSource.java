package dev.dowse.capture;

import dev.dowse.sys.BpfObject;
import dev.dowse.sys.Errno;
import dev.dowse.sys.PerfEvents;
import dev.dowse.sys.SystemException;
import java.util.Set;

/** Page faults, from one software perf event for each kind on each CPU. */
record FaultSource(Set<Boolean> kinds) implements Source {
    @Override
    public void prepare(BpfObject object) {
        object.enable("page_fault");
    }

    @Override
    public void attach(Kernel kernel) {
        for (int cpu = 0; cpu < BpfObject.possibleCpus(); cpu++) {
            for (boolean major : kinds) {
                try {
                    kernel.hold(kernel.program("page_fault").attach(PerfEvents.faults(major, cpu), major ? 1 : 0));
                } catch (SystemException e) {
                    boolean isOffline = e.errno() == Errno.ENODEV;
                    if (!isOffline) {
                        throw e;
                    }
                }
            }
        }
    }
}
