package dev.dowse.bench;

import static dev.dowse.bench.Contender.UNCOUNTED;
import static dev.dowse.bench.Contender.attached;

import java.io.IOException;
import java.util.List;
import java.util.Map;

/** What it costs to read an nginx's requests while wrk keeps it busy. */
final class RequestContests {
    static final String MEMORY = "memory with 10,000 connections";
    private static final String NGINX = "$ROOT/scripts/lib/bench-server nginx $COUNT elapsed";
    private static final String TRACE = "$DOWSE trace -e http -p $PID -o $OUT 2>$OUT.log";
    private static final String PERF = "perf trace -p $PID -o $OUT";

    /** wrk leaves out the requests that were under way as it stopped, so dowse can have a few more. */
    private static final String SEEN = """
            awk -v made=$(cat elapsed.count) \\
              '/ delivered, / { print ENVIRON["COUNT"] * ($5 == "0" && $2 >= made ? 1 : $2 / (made + 1)) }' $OUT.log""";

    static final List<Contest> ALL = List.of(
            new Contest(
                    "requests in nginx, for each",
                    NGINX,
                    1_000_000,
                    attached("dowse", TRACE, SEEN),
                    attached("dowse -s", TRACE.replace("-e", "-s -e"), SEEN),
                    attached("perf trace", PERF, UNCOUNTED).withGoal(0.5)),
            new Contest(
                    "requests in nginx through TLS, for each",
                    "env SCHEME=https " + NGINX,
                    1_000_000,
                    attached("dowse", TRACE, SEEN),
                    attached("perf trace", PERF, UNCOUNTED)));

    private RequestContests() {}

    static void measureMemory(Shell shell) throws IOException, InterruptedException {
        System.out.printf("%n%s: the most MB resident after each minute, with the rings%n", MEMORY);
        System.out.print(shell.run("""
                cat >watched <<'END'
                echo $$ >tracer.pid; exec $DOWSE trace -e http -p $PID -o /dev/null 2>out.log
                END
                CONNECTIONS=10000 SECONDS_OF_LOAD=605 TRACER='sh watched' $ROOT/scripts/lib/bench-server nginx 1 elapsed &
                for minute in $(seq 10); do
                  sleep 60; awk '/^VmHWM/ { printf "  %d", $2 / 1024 }' /proc/$(cat tracer.pid)/status
                done
                wait; echo; echo "  wrk made $(cat elapsed.count); $(tail -1 out.log)"
                """, Map.of()));
    }
}
