package dev.dowse.bench;

import static dev.dowse.bench.Contender.NOT_LOST;
import static dev.dowse.bench.Contender.UNCOUNTED;
import static dev.dowse.bench.Contender.attached;

import java.util.List;

/** What it costs to account for a program's waits. */
final class ProfileContests {
    /** offcputime can only attach, and takes a while to. */
    private static final String OFFCPUTIME =
            "sh -c \"sleep 2; exec $LOOP\" & loop=$!;" + " offcputime -p $loop >$OUT & wait $loop; kill -INT $!; wait";

    static final List<Contest> ALL = List.of(
            new Contest(
                    "waits in a pipe round trip",
                    Contest.loop("pipes"),
                    500_000,
                    List.of(
                            new Contender("dowse", "$DOWSE profile --off-cpu -o $OUT -- $LOOP 2>$OUT.log", NOT_LOST),
                            new Contender("offcputime", OFFCPUTIME, UNCOUNTED).withGoal(1))),
            new Contest(
                    "a profile of Redis, for each request",
                    Contest.REDIS,
                    400_000,
                    List.of(
                            attached("dowse", "$DOWSE profile -p $PID -o $OUT 2>$OUT.log", NOT_LOST),
                            attached("offcputime", "offcputime -p $PID >$OUT", UNCOUNTED),
                            attached(
                                    "perf record",
                                    "perf record -q --call-graph dwarf -e cpu-clock/freq=499/ -e sched:sched_switch -p $PID -o $OUT",
                                    UNCOUNTED))));

    private ProfileContests() {}
}
