package dev.dowse.bench;

import java.io.IOException;
import java.util.Map;

/** The memory that dowse's own process takes for Java's frames, and for an analysis that is left running. */
final class Footprint {
    static final String NAME = "memory for Java's frames";
    static final String ANALYSES = "memory of analyses";

    /** Runs dowse with its arguments, and prints its most megabytes resident so far, every $STEP seconds and at its end. */
    private static final String WATCH = """
            watch() {
                $DOWSE "$@" >/dev/null 2>&1 & tracer=$! ticks=0
                while sleep 0.1 && now=$(awk '/^VmHWM/ { print int($2 / 1024) }' /proc/$tracer/status 2>/dev/null) &&
                        [ "$now" ]; do
                    most=$now ticks=$((ticks + 1))
                    [ $((ticks % (10 * STEP))) -ne 0 ] || printf '%s ' $most
                done
                wait; echo $most
            }
            rm -rf out*
            """;

    /** Makes, compiles and unloads classes without end, with a stack from each. */
    private static final String CHURN =
            "timeout 600 $JAVA_HOME/bin/java -cp $ROOT/dowse-bench/target/jvm" + " -Dclasses=1000000000 Says unloaded";

    private Footprint() {}

    /** They run at the same time, each on a loop of its own. */
    static void measureAnalyses(Shell shell) throws IOException, InterruptedException {
        System.out.printf("%n%s: the most MB resident after each minute, with the rings%n", ANALYSES);
        System.out.print(shell.run(WATCH + """
                for run in 'leaks blocks' 'locks locks' 'top locks'; do
                    set -- $run
                    $PROGRAM $2 1000000000000 /dev/null &
                    (echo "  $1: $(watch $1 -o /dev/null --time 10m -p $!)"; kill $!) &
                done; wait
                """, Map.of("STEP", "60")));
    }

    static void measure(Shell shell) throws IOException, InterruptedException {
        System.out.printf("%n%s: the most MB resident, with the rings%n", NAME);
        System.out.print("  a profile of javac: "
                + shell.run(WATCH + "watch profile -o out -- " + Agreement.JAVAC, Map.of("STEP", "3600")));
        System.out.print("  each minute of stacks from code that is compiled and dropped: "
                + shell.run(WATCH + "watch trace --stack -e mkdir -o /dev/null -- " + CHURN, Map.of("STEP", "60")));
    }
}
