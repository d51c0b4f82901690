package dev.dowse.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** What dowse's own process takes to read the rings: its CPU time, with start-up and compilers, and its memory. */
final class Reading {
    static final String NAME = "reading rings";

    private static final int WRITES = 10_000_000;

    /** Prints the user and system seconds, the most kilobytes resident, the collections, and the events lost. */
    private static final String RUN = """
            rm -rf out*; sh -c "sleep 1; exec $PROGRAM writes $COUNT elapsed" &
            DOWSE_JVM_OPTION=-Xlog:gc:out.gc /usr/bin/time -f '%U %S %M' -o out.time $DOWSE $HOW -p $! 2>out.log
            echo $(cat out.time) $(grep -c Pause out.gc) $(awk '/ delivered, / { print $5 }' out.log)""";

    private Reading() {}

    /** False if anything was lost. */
    static boolean measure(Shell shell, int rounds) throws IOException, InterruptedException {
        System.out.printf("%n%s: %d writes, %d rounds%n", NAME, WRITES, rounds);
        System.out.printf(
                "  %-16s %-28s %-28s %s%n", "", "millions a CPU second", "MB resident, with rings", "collections");
        boolean isWhole = true;
        for (String how : List.of("record -o out", "trace -o out")) {
            List<double[]> runs = new ArrayList<>();
            while (runs.size() < rounds) {
                String line = shell.run(RUN, Map.of("HOW", how, "COUNT", Integer.toString(WRITES)));
                runs.add(Stream.of(line.strip().split(" ", -1))
                        .mapToDouble(Double::parseDouble)
                        .toArray());
            }
            System.out.printf(
                    "  %-16s %-28s %-28s %s%n",
                    how.substring(0, how.indexOf(' ')),
                    Spread.of(runs.stream().mapToDouble(run -> WRITES / 1e6 / (run[0] + run[1]))),
                    Spread.of(runs.stream().mapToDouble(run -> run[2] / 1024)),
                    Spread.of(runs.stream().mapToDouble(run -> run[3])));
            isWhole &= runs.stream().allMatch(run -> run[4] == 0);
        }
        return isWhole;
    }
}
