package dev.dowse.bench;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * What the tracers' own processes take for one job on a running target. The first is dowse.
 *
 * @param target a command for the shell, which has $COUNT
 * @param goal the most CPU seconds that dowse should take for each of the count, or NaN
 */
record OwnCosts(String name, String target, int count, double goal, List<Contender> tracers) {
    /** A copy, since some peers put their breakpoints in every process that maps a file. */
    private static final String NODE = "./node -e 'setTimeout(() => {}, 1e6)'";

    private static final String EXECS =
            "sh -c 'sleep 2; i=0; while [ $i -lt $COUNT ]; do /bin/true; i=$((i + 1)); done'";

    private static final String RUN = """
            rm -rf out*; [ -e node ] || cp "$(command -v node)" .
            eval "exec $TARGET" & PID=$!
            sleep 0.5; eval "/usr/bin/time -f '%U %S %e %M' -o out.time $TRACER" >/dev/null 2>&1
            kill $PID 2>/dev/null; wait; tail -n 1 out.time""";

    private static final String ROW = "  %-16s %-26s %-26s %-26s %s%n";

    static final List<OwnCosts> ALL = List.of(
            new OwnCosts(
                    "own cost: call:node:uv_* until live",
                    NODE,
                    1,
                    1.5,
                    List.of(
                            probing("call:node:uv_*"),
                            tracer(
                                    "bpftrace, newer",
                                    "env BPFTRACE_MAX_PROBES=9999 $NEW_BPFTRACE -p $PID -e 'uprobe:./node:uv_* { @s[tid] = nsecs; }"
                                            + " uretprobe:./node:uv_* { @ = hist(nsecs - @s[tid]); } interval:ms:1 { exit(); }'"))),
            new OwnCosts("own cost: the refusal of call:node:*", NODE, 1, Double.NaN, List.of(probing("call:node:*"))),
            new OwnCosts(
                    "own cost: stacks of syscalls, for each /bin/true",
                    EXECS,
                    20_000,
                    0.0005,
                    List.of(
                            tracer("dowse", "$DOWSE trace --stack -f -p $PID -o out"),
                            tracer("strace", "strace -k -f -p $PID -o out").withShare(0.005))));

    private static Contender probing(String event) {
        return tracer("dowse", "$DOWSE trace -s -p $PID --time 1ms -o out -e '" + event + "'");
    }

    private static Contender tracer(String name, String command) {
        return new Contender(name, command, Contender.UNCOUNTED);
    }

    private record Run(double cpuMillis, double seconds, double megabytes) {}

    void measure(Shell shell, int rounds) throws IOException, InterruptedException {
        List<List<Run>> runs =
                Stream.<List<Run>>generate(ArrayList::new).limit(tracers.size()).toList();
        for (int round = 0; round < rounds; round++) {
            for (int i = 0; i < tracers.size(); i++) {
                runs.get(i).add(run(tracers.get(i), shell));
            }
        }
        System.out.printf("%n%s: %d rounds%n", name, rounds);
        System.out.printf(ROW, "", "ms of CPU", "dowse's part of that", "seconds in all", "MB resident");
        for (int i = 0; i < tracers.size(); i++) {
            List<Run> own = runs.get(i);
            System.out.printf(
                    ROW,
                    tracers.get(i).name(),
                    Spread.of(own.stream().mapToDouble(Run::cpuMillis)),
                    Spread.of(IntStream.range(0, rounds)
                            .mapToDouble(round -> runs.getFirst().get(round).cpuMillis()
                                    / own.get(round).cpuMillis())),
                    Spread.of(own.stream().mapToDouble(Run::seconds)),
                    Spread.of(own.stream().mapToDouble(Run::megabytes)));
        }
        if (!Double.isNaN(goal)) {
            double ours = Spread.of(runs.getFirst().stream().mapToDouble(Run::cpuMillis))
                    .median();
            System.out.printf("  the goal is %s ms, %s%n", goal * 1e3, ours <= goal * 1e3 ? "met" : "missed");
        }
    }

    private Run run(Contender tracer, Shell shell) throws IOException, InterruptedException {
        int times = (int) (count * tracer.share());
        String line =
                shell.run(RUN, Map.of("TARGET", target, "TRACER", tracer.command(), "COUNT", Integer.toString(times)));
        double[] figures = Stream.of(line.strip().lines().toList().getLast().split(" ", -1))
                .mapToDouble(Double::parseDouble)
                .toArray();
        return new Run(1e3 * (figures[0] + figures[1]) / times, figures[2], figures[3] / 1024);
    }
}
