package dev.dowse.bench;

import static dev.dowse.bench.Contender.after;

import java.util.List;

/** What a function's call costs, counted or timed. The functions of loops.c differ in their first instruction. */
final class ProbeContests {
    private static final int CHEAP_CALLS = 500_000;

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
                    new Contender(
                            "uftrace",
                            "uftrace record --no-libcall -P emulated -d $OUT $LOOP",
                            "uftrace report -d $OUT | awk '$NF == \"emulated\" { print $(NF - 1) }'")),
            new Contest(
                    "call latency by exit instructions",
                    Contest.loop("calling"),
                    (long) (CHEAP_CALLS * STEPPED),
                    dowse("dowse", "-e call", "calling"),
                    Contender.floor("empty probes", "exit").withGoal(1.15),
                    latency("calling"),
                    dowse("by trampoline", "--returns trampoline -e call", "calling")));

    private ProbeContests() {}

    private static Contender dowse(String name, String options, String function) {
        return new Contender(
                name,
                "$DOWSE trace -s -o $OUT " + options + ":$PROGRAM:" + function + " -- $LOOP",
                after("loops:" + function));
    }

    private static Contender latency(String function) {
        String probe = ":'$PROGRAM':" + function;
        return Contender.bpftrace(
                "uprobe" + probe + " /pid == cpid/ { @start[tid] = nsecs; } uretprobe" + probe
                        + " /@start[tid]/ { @ns = hist(nsecs - @start[tid]); @count = count(); delete(@start[tid]); }",
                after("@count:"));
    }
}
