package dev.dowse.bench;

import static dev.dowse.bench.Contender.UNCOUNTED;
import static dev.dowse.bench.Contender.attached;

import java.util.List;

/** What it costs to look for leaks, for contended locks and for deadlocks. */
final class IncidentContests {
    private static final String LEAKS = "$DOWSE leaks -p $PID -o $OUT 2>$OUT.log";
    private static final String SAMPLED = LEAKS.replace("leaks", "leaks --sample 64K");
    private static final String MEMLEAK = "$MEMLEAK -p $PID 1000 >$OUT 2>&1";
    private static final String LOCKS = "$DOWSE locks -p $PID -o $OUT 2>$OUT.log";

    static final List<Contest> ALL = List.of(
            new Contest(
                    "leaks, for each block",
                    Contest.loop("blocks"),
                    200_000,
                    beforeLoop("dowse", LEAKS),
                    beforeLoop("dowse, sampling", SAMPLED),
                    beforeLoop("memleak", MEMLEAK).withGoal(1)),
            new Contest(
                    "leaks, for each descriptor and mapping",
                    Contest.loop("mapped"),
                    200_000,
                    beforeLoop("dowse", LEAKS)),
            new Contest(
                    "leaks in Redis, for each request",
                    Contest.REDIS,
                    50_000,
                    attached("dowse", LEAKS, UNCOUNTED),
                    attached("dowse, sampling", SAMPLED, UNCOUNTED)),
            new Contest(
                    "locks, for each turn of eight threads under one mutex",
                    Contest.loop("locks"),
                    100_000,
                    beforeLoop("dowse", LOCKS)),
            new Contest(
                    "locks in memcached, for each request",
                    Contest.MEMCACHED,
                    1_000_000,
                    attached("dowse", LOCKS, UNCOUNTED)),
            new Contest(
                    "locks in memcached for four times as long, for each request",
                    Contest.MEMCACHED,
                    4_000_000,
                    attached("dowse", LOCKS, UNCOUNTED)),
            new Contest(
                    "stacks, start to exit",
                    Contest.loop("runs") + " true",
                    3,
                    dump("2,000 threads", 2000),
                    dump("20 threads", 20).withGoal(2)));

    private IncidentContests() {}

    /** One that attaches to the loop's process before that starts its work. */
    private static Contender beforeLoop(String name, String tracer) {
        return new Contender(
                name,
                "DELAY=3 $LOOP & PID=$!; sleep 0.1; env --default-signal " + tracer
                        + " & wait $PID; kill -INT $!; wait",
                UNCOUNTED);
    }

    private static Contender dump(String name, int threads) {
        return new Contender(
                name,
                "mkfifo $OUT.in; $INCIDENTS crowd " + threads
                        + " <>$OUT.in >$OUT & PID=$!; until grep -qs ready $OUT; do sleep 0.1; done; "
                        + Contest.loop("runs") + " $ROOT/target/dowse/bin/dowse stacks -o /dev/null -p $PID; kill $PID",
                UNCOUNTED);
    }
}
