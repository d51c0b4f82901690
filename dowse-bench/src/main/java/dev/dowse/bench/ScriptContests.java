package dev.dowse.bench;

import java.util.List;
import java.util.stream.Stream;

/** The same scripts on a uprobe, under dowse and under bpftrace. */
final class ScriptContests {
    private static final String COUNT = "uprobe:F { @ = count(); }";
    private static final String LATENCY = "uprobe:F { @start[tid] = nsecs; }"
            + " uretprobe:F /@start[tid]/ { @ = hist(nsecs - @start[tid]); delete(@start[tid]); }";

    /** Adds up the count, or the buckets' counts. */
    private static final String TOTAL =
            "sed 's/|.*//' $OUT | awk '/^[@[(].* [0-9]+ *$/ { n += $NF } END { print n + 0 }'";

    static final List<Contest> ALL = Stream.of("emulated", "stepped")
            .flatMap(function ->
                    Stream.of(contest("count", COUNT, function), contest("latency histogram", LATENCY, function)))
            .toList();

    private ScriptContests() {}

    /** bpftrace catches returns by trampoline, so dowse does too. */
    private static Contest contest(String name, String script, String function) {
        String options = " -o $OUT -c \"$LOOP\" -e '" + script.replace(":F ", ":'$PROGRAM':" + function + " ") + "'";
        return new Contest(
                "script: " + name + ", " + function + " entry",
                Contest.loop(function),
                function.equals("emulated") ? 1_000_000 : 100_000,
                new Contender("dowse", "$DOWSE script --returns trampoline" + options, TOTAL),
                new Contender("bpftrace", "bpftrace" + options, TOTAL).withGoal(1));
    }
}
