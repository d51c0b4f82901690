package dev.dowse.capture.sources;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.MapSizes;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Deliveries;
import dev.dowse.capture.rings.Ticker;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.PerfEvents;
import dev.dowse.plan.Actions;
import org.jspecify.annotations.Nullable;

/** A script's maps, and the probes that only scripts have: BEGIN, END, interval and profile. */
public final class ScriptSource implements Source {
    private static final int TOLD_IDS = 1 << 16;

    private final Actions actions;
    private final Ticker timer;
    private @Nullable ScriptState state;

    public ScriptSource(Actions actions, Deliveries deliveries) {
        this.timer = new Ticker("interval", deliveries);
        this.actions = actions;
    }

    public ScriptState state() {
        return requireNonNull(state);
    }

    @Override
    public void prepare(BpfObject object) {
        if (!actions.atBegin().isEmpty()
                || !actions.atEnd().isEmpty()
                || !actions.intervals().isEmpty()) {
            object.enable("script_tick");
        }
        if (!actions.profiles().isEmpty()) {
            object.enable("script_sample");
        }
        object.enable("script_begin");
        object.resize("told_ids", actions.namesCode() ? TOLD_IDS : 1);
        object.resize("key_lists", Math.max(1, MapSizes.keyLists(actions)));
        object.resizeValue("key_lists", Long.BYTES + actions.keyLists().bytes() + Abi.SCRIPT_KEY);
    }

    @Override
    public void attach(BpfPrograms bpf) {
        state = bpf.own(new ScriptState(bpf, actions));
        for (Actions.Timer profile : actions.profiles()) {
            bpf.hookEachCpu(
                    "script_sample", cpu -> PerfEvents.steadyClock(profile.periodNanos(), cpu), profile.routine());
        }
    }

    @Override
    public void starting(BpfPrograms bpf) {
        bpf.program("script_begin").run();
        actions.atBegin().forEach(routine -> whileRunning(bpf, routine));
    }

    @Override
    public void started(BpfPrograms bpf) {
        for (Actions.Timer interval : actions.intervals()) {
            timer.repeat(interval.periodNanos(), () -> whileRunning(bpf, interval.routine()));
        }
    }

    private void whileRunning(BpfPrograms bpf, int routine) {
        if (bpf.shared().getLong(Abi.Shared.STOPPED) == 0) {
            state().run(routine);
        }
    }

    @Override
    public void stopped(BpfPrograms bpf) {
        timer.close();
        state().runEnd(actions.atEnd());
    }

    @Override
    public void finish(BpfPrograms bpf) {
        timer.close();
    }
}
