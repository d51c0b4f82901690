package dev.dowse.bench;

import java.util.List;

/** What it costs to account for a program's waits. */
final class ProfileContests {
    private static final String UNCOUNTED = "echo NaN";

    /** How many waits there were is not known, so this gives the part of them that was not lost. */
    private static final String NOT_LOST =
            "awk '/ delivered, / { print $2 ? ENVIRON[\"COUNT\"] * $2 / ($2 + $5) : 0 }' $OUT.log";

    /** offcputime can only attach, and takes a while to. */
    private static final String OFFCPUTIME =
            "sh -c \"sleep 2; exec $LOOP\" & loop=$!;" + " offcputime -p $loop >$OUT & wait $loop; kill -INT $!; wait";

    static final List<Contest> ALL = List.of(
            new Contest(
                    "waits in a pipe round trip",
                    "pipes",
                    500_000,
                    List.of(
                            new Contender("dowse", "$DOWSE profile --off-cpu -o $OUT -- $LOOP 2>$OUT.log", NOT_LOST),
                            new Contender("offcputime", OFFCPUTIME, UNCOUNTED))),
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

    private static Contender attached(String name, String tracer, String count) {
        return new Contender(name, "TRACER='" + tracer + "' $LOOP", count);
    }
}
