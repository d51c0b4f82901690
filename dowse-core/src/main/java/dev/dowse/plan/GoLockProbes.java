package dev.dowse.plan;

import dev.dowse.request.EventSpec;
import java.util.List;
import java.util.Optional;

/**
 * The probes that show Go's locks, on which goroutines park without a syscall. Only a lock that is contended calls these
 * functions.
 */
final class GoLockProbes {
    /** Go 1.24 has moved the mutex to internal/sync, and its functions with it. */
    private static final String WAITS = "*sync.runtime_Semacquire*Mutex*";

    private static final String RELEASES = "*sync.runtime_Semrelease";

    private GoLockProbes() {}

    static void addTo(ProbePlanner planner) {
        for (String program : planner.subjects.goPrograms()) {
            planner.add(probe(EventSpec.Probe.Kind.CALL, program, WAITS));
            planner.add(probe(EventSpec.Probe.Kind.UPROBE, program, RELEASES));
        }
    }

    private static EventSpec.Probe probe(EventSpec.Probe.Kind kind, String program, String functions) {
        List<EventSpec.Probe.Argument> semaphore = List.of(new EventSpec.Probe.Argument("@semaphore", "(uint64)arg0"));
        return new EventSpec.Probe(kind, program, functions, semaphore, false, Optional.empty());
    }
}
