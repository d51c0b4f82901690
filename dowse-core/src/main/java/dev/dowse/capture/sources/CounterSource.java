package dev.dowse.capture.sources;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Hook;
import dev.dowse.capture.load.MapSizes;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.PerfEvents;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.ContextFields;
import dev.dowse.request.RequestException;
import java.util.List;

/** The perf counters that contexts read: one event for each counter on each CPU. */
public record CounterSource(ContextFields context) implements Source {
    private static final Hook TURN = new Hook("count_turn", Skipped.COUNTERS);

    /** Throws {@link RequestException} for a counter that this machine lacks. */
    public static void check(ContextFields context) {
        for (ContextFields.Count count : context.counts()) {
            try {
                PerfEvents.counter(count.counter(), -1).close();
            } catch (SystemException e) {
                throw refused(count, e);
            }
        }
    }

    private static RequestException refused(ContextFields.Count count, SystemException e) {
        return new RequestException(
                "this machine cannot count " + count.typed() + " (" + Errno.describe(e.errno())
                        + "); a virtual one often has only the kernel's counters, such as page-faults and task-clock",
                e);
    }

    @Override
    public void prepare(BpfObject object) {
        object.resize("counters", BpfObject.possibleCpus() * Abi.MAX_COUNTERS);
        if (context.ofThreads() != 0) {
            TURN.enable(object);
            object.resize("thread_counts", MapSizes.mostThreads());
        }
    }

    @Override
    public void attach(BpfPrograms bpf) {
        if (context.ofThreads() != 0) {
            TURN.attach(bpf);
        }
        List<ContextFields.Count> counts = context.counts();
        for (int i = 0; i < counts.size(); i++) {
            int number = i;
            bpf.onEachCpu(cpu -> {
                Descriptor event = bpf.own(PerfEvents.counter(counts.get(number).counter(), cpu));
                bpf.map("counters").put(cpu * Abi.MAX_COUNTERS + number, event.number());
            });
        }
    }
}
