package dev.dowse.bench;

import java.util.List;

/** A loop of loops.c, and those who trace it. The first is dowse, which the others are compared with. */
record Contest(String name, String loop, long count, List<Contender> contenders) {
    /** In place of a loop: the requests of scripts/lib/bench-redis. */
    static final String REDIS = "redis";

    private static final String WRITES = "grep -c ' write(' $OUT";

    static final List<Contest> ALL = List.of(
            new Contest(
                    "syscalls to a text file",
                    "writes",
                    1_000_000,
                    List.of(
                            new Contender("dowse", "$DOWSE trace -o $OUT -- $LOOP", WRITES),
                            new Contender("perf trace", "perf trace -o $OUT -- $LOOP", WRITES),
                            new Contender("strace", "strace -o $OUT $LOOP", "grep -c '^write(' $OUT", 0.1))),
            new Contest(
                    "syscall summary",
                    "writes",
                    1_000_000,
                    List.of(
                            new Contender("dowse", "$DOWSE trace -s -o $OUT -- $LOOP", column("write", 2)),
                            new Contender("perf trace -s", "perf trace -s -o $OUT -- $LOOP", column("write", 2)),
                            bpftrace(
                                    "tracepoint:raw_syscalls:sys_enter /pid == cpid/ { @start[tid] = nsecs; }"
                                            + " tracepoint:raw_syscalls:sys_exit /@start[tid]/ {"
                                            + " @ns[args->id] = hist(nsecs - @start[tid]); @count[args->id] = count();"
                                            + " delete(@start[tid]); }",
                                    "@count[1]:"))),
            latency("emulated"),
            latency("stepped"),
            new Contest(
                    "syscalls with a stack of 20 frames",
                    "stacks",
                    300_000,
                    List.of(
                            new Contender(
                                    "dowse",
                                    "$DOWSE trace --stack -e write -o $OUT -- $LOOP",
                                    "grep -c '^ *descend ' $OUT | awk '{ print $1 / 15 }'"),
                            new Contender(
                                    "perf record",
                                    "perf record -q --call-graph dwarf -m 4096 -e syscalls:sys_enter_write -o $OUT -- $LOOP",
                                    "perf script -G -F event -i $OUT 2>/dev/null | wc -l"))));

    private static Contest latency(String function) {
        String probe = ":'$PROGRAM':" + function;
        return new Contest(
                "call latency, " + function + " entry",
                function,
                200_000,
                List.of(
                        new Contender(
                                "dowse",
                                "$DOWSE trace -s -o $OUT -e call:$PROGRAM:" + function + " -- $LOOP",
                                column("loops:" + function, 2)),
                        new Contender(
                                "by trampoline",
                                "$DOWSE trace -s --returns trampoline -o $OUT -e call:$PROGRAM:" + function
                                        + " -- $LOOP",
                                column("loops:" + function, 2)),
                        bpftrace(
                                "uprobe" + probe + " /pid == cpid/ { @start[tid] = nsecs; } uretprobe" + probe
                                        + " /@start[tid]/ { @ns = hist(nsecs - @start[tid]); @count = count();"
                                        + " delete(@start[tid]); }",
                                "@count:")));
    }

    private static Contender bpftrace(String program, String countLabel) {
        return new Contender("bpftrace", "bpftrace -o $OUT -e '" + program + "' -c \"$LOOP\"", column(countLabel, 2));
    }

    private static String column(String firstWord, int number) {
        return "awk '$1 == \"" + firstWord + "\" { print $" + number + " }' $OUT";
    }
}
