package dev.dowse.capture.sources.uprobes;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Architecture;
import dev.dowse.linux.sys.OwnCode;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.Uprobe;
import java.util.List;

/** Measures what one hit costs on this machine, by probing a loop of dowse's own. */
final class CostTrial {

    private static final int ROUNDS = 50;

    private CostTrial() {}

    /**
     * Runs the trial. Its breakpoints stay to the end, since removing one would wait for any thread that is paused.
     * Where such code is forbidden, the cost stays unknown.
     */
    static void run(Breakpoints breakpoints) {
        long binding = (long) Abi.BINDING_TRIAL << Integer.SIZE;
        Architecture.TrialLoop loop = Architecture.HOST.trialLoop();
        try (OwnCode code = new OwnCode(loop.code().array())) {
            breakpoints.inOwnProcess(
                    code.path(), List.of(new Uprobe(0, 0, binding), new Uprobe(loop.steppedAt(), 0, binding | 1)));
            code.run(ROUNDS);

        } catch (SystemException e) {
            // Durations are then shown without an estimate.
        }
    }
}
