package dev.dowse.capture.sources;

import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Source;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.PerfEvents;
import java.util.concurrent.TimeUnit;

/** Samples of running threads, from each CPU's clock. */
public record SampleSource(int frequency) implements Source {
    @Override
    public void prepare(BpfObject object) {
        object.enable("cpu_sample");
    }

    @Override
    public void attach(BpfPrograms bpf) {
        long period = TimeUnit.SECONDS.toNanos(1) / frequency;
        bpf.hookEachCpu("cpu_sample", cpu -> PerfEvents.clock(period, cpu), 0);
    }
}
