package dev.dowse.bench;

import static dev.dowse.bench.Contender.UNCOUNTED;
import static dev.dowse.bench.Contender.after;

import java.util.List;

/** What a syscall costs, traced and passed over. */
final class SyscallContests {
    private static final String WRITES = Contest.loop("writes");
    private static final String LINES = "grep -c ' write(' $OUT";

    private static final String SUMMARY = "tracepoint:raw_syscalls:sys_enter /pid == cpid/ { @start[tid] = nsecs; }"
            + " tracepoint:raw_syscalls:sys_exit /@start[tid]/ {"
            + " @ns[args->id] = hist(nsecs - @start[tid]); @count[args->id] = count(); delete(@start[tid]); }";

    /** The tracer watches a process that only waits for the loop to end. */
    private static final String BESIDE =
            "mkfifo $OUT.go; (read _ <$OUT.go; $LOOP; echo >$OUT.go) & $DOWSE trace -o $OUT -- sh -c \"echo >$OUT.go; read _ <$OUT.go\"";

    static final List<Contest> ALL = List.of(
            new Contest(
                    "syscall summary",
                    WRITES,
                    2_000_000,
                    new Contender("dowse", "$DOWSE trace -s -o $OUT -- $LOOP", after("write")),
                    Contender.floor("floor", "summary").withGoal(1.2),
                    Contender.bpftrace(SUMMARY, after("@count[1]:")).withGoal(0.4),
                    new Contender("perf trace -s", "perf trace -s -o $OUT -- $LOOP", after("write")).withShare(0.1)),
            new Contest(
                    "syscalls to a text file",
                    WRITES,
                    1_000_000,
                    new Contender("dowse", "$DOWSE trace -o $OUT -- $LOOP", LINES),
                    new Contender("perf trace", "perf trace -o $OUT -- $LOOP", LINES)
                            .withShare(0.2)
                            .withGoal(0.1),
                    new Contender("strace", "strace -o $OUT $LOOP", "grep -c '^write(' $OUT")
                            .withShare(0.05)
                            .withGoal(0.03)),
            passedOver("not selected", "$DOWSE trace -e openat -o $OUT -- $LOOP"),
            passedOver("skipped by sampling", "$DOWSE trace --syscall-period 10ms -o $OUT -- $LOOP"),
            passedOver("of a bystander", BESIDE),
            new Contest(
                    "syscalls with a stack of 20 frames",
                    Contest.loop("stacks"),
                    200_000,
                    new Contender(
                            "dowse",
                            "$DOWSE trace --stack -e write -o $OUT -- $LOOP",
                            "grep -c '^ *descend ' $OUT | awk '{ print $1 / 15 }'"),
                    new Contender(
                                    "perf record",
                                    "perf record -q --call-graph dwarf -m 4096 -e syscalls:sys_enter_write -o $OUT -- $LOOP",
                                    "perf script -G -F event -i $OUT 2>/dev/null | wc -l")
                            .withGoal(0.5)));

    private SyscallContests() {}

    private static Contest passedOver(String how, String byDowse) {
        List<Contender> usual = List.of(
                new Contender("dowse", byDowse, UNCOUNTED),
                Contender.floor("empty hooks", "empty").withGoal(1.15));
        Contender named = new Contender(
                "named hooks",
                "perf stat -e syscalls:sys_enter_openat,syscalls:sys_exit_openat -o $OUT -- $LOOP",
                UNCOUNTED);
        return new Contest(
                "a syscall " + how,
                WRITES,
                3_000_000,
                how.equals("not selected") ? List.of(usual.getFirst(), usual.getLast(), named) : usual);
    }
}
