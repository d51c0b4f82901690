package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;

/**
 * How threads' time is accounted for.
 *
 * @param takesWaits whether the scheduler is hooked
 * @param sumsWaits whether the waits that are not long are reported too
 * @param sumsRunning whether a thread's time on the CPU is measured, and not only sampled
 * @param frequency the number of samples a second; 0 for none
 * @param findsWaits whether threads can already be waiting as tracing begins
 * @param timesLocks whether each wait that may be for a lock is an event, and only those have their wakers' stacks
 * @param timesLast whether each wait that the end of tracing cuts is an event, however short
 */
public record Timing(
        boolean takesWaits,
        boolean sumsWaits,
        boolean sumsRunning,
        int frequency,
        boolean findsWaits,
        boolean timesLocks,
        boolean timesLast) {
    /** The default frequencies are primes, so that samples do not keep step with a program's timers. */
    private static final int USUAL_FREQUENCY = 499;

    private static final int WIDE_FREQUENCY = 99;

    static final Timing NONE = new Timing(false, false, false, 0, false, false, false);

    static Timing of(Request request, Scope scope) {
        boolean takesWaits = takesWaits(request);
        boolean isWhole = takesWaits && !request.selection().staysInside();
        boolean isWide = !scope.isMarked() && scope.kind() != Abi.SCOPE_CGROUP;
        return new Timing(
                takesWaits,
                request.time().offCpu(),
                isWhole && request.time().isAccounted(),
                request.time()
                        .samples()
                        .map(samples -> samples.frequency().orElse(isWide ? WIDE_FREQUENCY : USUAL_FREQUENCY))
                        .orElse(0),
                isWhole && (!scope.isMarked() || scope.launch().isEmpty()),
                request.mode() instanceof Mode.Locks,
                request.mode() instanceof Mode.Threads);
    }

    static boolean takesWaits(Request request) {
        return request.time().waits().isPresent();
    }

    public boolean isOn() {
        return takesWaits || frequency > 0;
    }
}
