package dev.dowse.bench;

import static dev.dowse.bench.Contender.UNCOUNTED;

import java.util.List;

/** How long whole runs take that have next to nothing to trace. */
final class StartContests {
    private static final String RUNS = Contest.loop("runs");
    private static final int COUNT = 3;
    private static final String INSTALLED = "$ROOT/target/dowse/bin/dowse ";
    private static final String OWN_LOOP = "$PROGRAM calling 1 /dev/null";

    static final List<Contest> ALL = List.of(
            contest(
                    "start to exit",
                    starting("dowse", INSTALLED + "trace -o $OUT true"),
                    starting("in the checkout", "$DOWSE trace -o $OUT true"),
                    bpftrace("/bin/true", "tracepoint:raw_syscalls:sys_enter /pid == cpid/ { @[args->id] = count(); }")
                            .withGoal(1),
                    starting("perf trace", "perf trace -o $OUT true"),
                    starting("strace", "strace -o $OUT true")),
            contest(
                    "start to exit with one function probe in a small program",
                    starting("dowse", INSTALLED + "trace -s -o $OUT -e call:$PROGRAM:calling -- " + OWN_LOOP),
                    latency(OWN_LOOP, "'$PROGRAM':calling")),
            contest(
                    "start to exit with one function probe in the C library",
                    starting("dowse", INSTALLED + "trace -s -o $OUT -e call:libc:malloc true"),
                    latency("/bin/true", "libc:malloc")),
            answering("--help", INSTALLED + "--help"),
            answering("trace --help", INSTALLED + "trace --help"),
            answering("a usage error", "sh -c '! \"$0\" trace --no-such-option' " + INSTALLED));

    private StartContests() {}

    private static Contest contest(String name, Contender... contenders) {
        return new Contest(name, RUNS + " true", COUNT, contenders);
    }

    private static Contest answering(String name, String command) {
        return contest(
                "start to exit for " + name,
                starting("dowse", command),
                bpftrace(OWN_LOOP, "uprobe:'$PROGRAM':calling { @ = count(); }").withGoal(0.33));
    }

    private static Contender latency(String command, String function) {
        return bpftrace(
                        command,
                        "uprobe:" + function + " /pid == cpid/ { @start[tid] = nsecs; } uretprobe:" + function
                                + " /@start[tid]/ { @ns = hist(nsecs - @start[tid]); }")
                .withGoal(1);
    }

    private static Contender bpftrace(String command, String program) {
        return starting("bpftrace", "bpftrace -o $OUT -c \"" + command + "\" -e '" + program + "'");
    }

    private static Contender starting(String name, String command) {
        return new Contender(name, RUNS + " " + command, UNCOUNTED);
    }
}
