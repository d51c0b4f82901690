package dev.dowse.bench;

import static dev.dowse.bench.Contender.after;

import java.util.List;

/** What a function's call costs, counted or timed. The functions of loops.c differ in their first instruction. */
final class ProbeContests {
    private static final int CHEAP_CALLS = 500_000;

    /** This many calls take some seconds, as a trace of a server does. */
    private static final int LONG_RUN = 5_000_000;

    /** The part of them that is enough where the kernel steps an instruction. */
    private static final double STEPPED = 0.1;

    static final List<Contest> ALL = List.of(
            new Contest(
                    "function entry, endbr64 before a push",
                    Contest.loop("guarded"),
                    CHEAP_CALLS,
                    dowse("dowse", "-e uprobe", "guarded"),
                    Contender.bpftrace("uprobe:'$PROGRAM':guarded { @count = count(); }", after("@count:"))
                            .withShare(STEPPED)
                            .withGoal(0.35),
                    dowse("--exact-sites", "--exact-sites -e uprobe", "guarded").withShare(STEPPED)),
            new Contest(
                    "call latency of a leaf, endbr64 before a push",
                    Contest.loop("guarded"),
                    CHEAP_CALLS,
                    dowse("dowse", "-e call", "guarded"),
                    latency("guarded").withShare(STEPPED).withGoal(0.5)),
            new Contest(
                    "call latency of a leaf, emulated entry",
                    Contest.loop("emulated"),
                    CHEAP_CALLS,
                    dowse("dowse", "-e call", "emulated"),
                    latency("emulated").withGoal(0.85),
                    Contender.floor("empty probes", "trampoline"),
                    uftrace("emulated")),
            new Contest(
                    "call latency of a function that calls, by default",
                    Contest.loop("calling"),
                    LONG_RUN,
                    dowse("dowse", "-e call", "calling"),
                    latency("calling").withShare(STEPPED).withGoal(1),
                    dowse("by trampoline", "--returns trampoline -e call", "calling")
                            .withShare(STEPPED)),
            new Contest(
                    "call latency in Redis, by default",
                    "env PIPELINE=50 " + Contest.REDIS,
                    LONG_RUN,
                    inRedis("dowse", ""),
                    Contender.attached(
                                    "bpftrace",
                                    "bpftrace -p $PID -o $OUT -e \"" + timing("$SERVER:processCommand", "pid == $PID")
                                            + "\"",
                                    Contender.UNCOUNTED)
                            .withGoal(1),
                    inRedis("--patch", "--patch")),
            new Contest(
                    "call latency with --patch, on a running process",
                    Contest.loop("calling"),
                    LONG_RUN,
                    new Contender(
                            "dowse",
                            "DELAY=2 $LOOP & sleep 0.1; $DOWSE trace -s --patch -o $OUT -p $! -e call:$PROGRAM:calling",
                            after("loops:calling")),
                    uftrace("calling").withGoal(2)),
            new Contest(
                    "call latency by exit instructions",
                    Contest.loop("calling"),
                    (long) (CHEAP_CALLS * STEPPED),
                    dowse("dowse", "--exact-sites -e call", "calling"),
                    Contender.floor("empty probes", "exit").withGoal(1.15),
                    latency("calling")));

    private ProbeContests() {}

    private static Contender dowse(String name, String options, String function) {
        return new Contender(
                name,
                "$DOWSE trace -s -o $OUT " + options + ":$PROGRAM:" + function + " -- $LOOP",
                after("loops:" + function));
    }

    private static Contender inRedis(String name, String options) {
        return Contender.attached(
                name,
                "$DOWSE trace -s -p $PID -o $OUT " + options + " -e call:redis-server:processCommand 2>$OUT.log",
                Contender.NOT_LOST);
    }

    private static Contender uftrace(String function) {
        return new Contender(
                "uftrace",
                "uftrace record --no-libcall -P " + function + " -d $OUT $LOOP",
                "uftrace report -d $OUT | awk '$NF == \"" + function + "\" { print $(NF - 1) }'");
    }

    private static Contender latency(String function) {
        return Contender.bpftrace(timing("'$PROGRAM':" + function, "pid == cpid"), after("@count:"));
    }

    private static String timing(String function, String filter) {
        return "uprobe:" + function + " /" + filter + "/ { @start[tid] = nsecs; } uretprobe:" + function
                + " /@start[tid]/ { @ns = hist(nsecs - @start[tid]); @count = count(); delete(@start[tid]); }";
    }
}
