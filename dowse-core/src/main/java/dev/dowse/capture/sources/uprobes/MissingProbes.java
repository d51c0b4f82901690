package dev.dowse.capture.sources.uprobes;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.linux.sys.SystemException;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;

/** Reports a gap where probes cannot fire: as the trace begins, now and then, and as it ends. Any thread may use it. */
final class MissingProbes {
    private static final long NANOS_BETWEEN_CHECKS = 5_000_000_000L;

    /** Breakpoints are missing for a moment while a file is being loaded, or probes are being bound again. */
    private static final long SETTLING_NANOS = 200_000_000;

    /** What the gap is, and what the user can do. */
    record Cause(String gap, String advice) {
        static Cause moved(int pid, String file) {
            return new Cause(
                    "process " + pid + " has moved code of " + file + " to memory of its own",
                    "no probe can go in moved code; turn off the use of huge pages for code in process " + pid);
        }

        static Cause copied(int pid, String file) {
            return new Cause(
                    "the breakpoints in " + file + " are not in process " + pid,
                    "process " + pid + " runs another copy of " + file
                            + ", as after an overlay has copied it up; restart the process, and trace again");
        }

        static Cause replaced(String file) {
            return new Cause(
                    file + " has been replaced, and the new file is not probed",
                    "trace again to probe the new " + file);
        }
    }

    private final BpfPrograms bpf;
    private final Optional<Consumer<String>> renewal;
    private final Set<GuardedFile> followedByName = new HashSet<>();
    private final Set<BreakpointCheck> checks = new HashSet<>();
    private final Set<BreakpointCheck> suspects = new HashSet<>();
    private final Set<Cause> reported = new HashSet<>();
    private long nextCheck;

    MissingProbes(BpfPrograms bpf, Optional<Consumer<String>> renewal) {
        this.renewal = renewal;
        this.bpf = bpf;
    }

    synchronized void expect(BreakpointCheck check) {
        checks.add(check);
        nextCheck = System.nanoTime();
    }

    /** Watches the name of a file that programs which have yet to start are to find by that name. */
    synchronized void followName(GuardedFile file) {
        if (file.hasItsName().orElse(false)) {
            followedByName.add(file);
        }
    }

    synchronized void forget(GuardedFile file) {
        followedByName.remove(file);
        checks.removeIf(check -> check.file() == file);
        suspects.removeIf(check -> check.file() == file);
    }

    /** Looks for missing probes. Call it often; it never waits. */
    synchronized void look() {
        for (GuardedFile file : Set.copyOf(followedByName)) {
            if (!file.hasItsName().orElse(true)) {
                followedByName.remove(file);
                renewal.orElse(name -> report(Cause.replaced(name))).accept(file.name());
            }
        }
        if (System.nanoTime() - nextCheck >= 0) {
            check();
        }
    }

    private void check() {
        for (BreakpointCheck check : Set.copyOf(checks)) {
            Optional<Cause> reason = absenceIn(check);
            if (reason.isEmpty()) {
                suspects.remove(check);
            } else if (!suspects.add(check)) {
                suspects.remove(check);
                checks.remove(check);
                report(reason.get());
            }
        }
        nextCheck = System.nanoTime() + (suspects.isEmpty() ? NANOS_BETWEEN_CHECKS : SETTLING_NANOS);
    }

    private static Optional<Cause> absenceIn(BreakpointCheck check) {
        try {
            return check.absence();
        } catch (SystemException | BinaryException e) {
            // The file has just changed, which is a gap of its own.
            return Optional.empty();
        }
    }

    /** Looks for the last time. Call it before the trace's last delivery. */
    synchronized void finish() {
        nextCheck = System.nanoTime();
        look();
        if (!suspects.isEmpty()) {
            LockSupport.parkNanos(SETTLING_NANOS);
            check();
        }
        checks.clear();
        followedByName.clear();
    }

    synchronized void report(Cause cause) {
        if (reported.add(cause)) {
            bpf.gap(cause.gap());
            bpf.notice(cause.advice());
        }
    }
}
