package dev.dowse.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Arguments: the dowse command, the loops program, then those of scripts/bench. */
public final class Bench {
    private static final Contender UNTRACED = new Contender("untraced", "$LOOP", "echo 0");

    /** One run: nanoseconds for each turn of the loop, and the part of its events that the tracer gave. */
    private record Sample(double nanos, double seen) {}

    private final String dowse;
    private final String program;
    private final Path folder;

    private Bench(String dowse, String program, Path folder) {
        this.dowse = dowse;
        this.program = program;
        this.folder = folder;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        Deque<String> options = new ArrayDeque<>(List.of(args).subList(2, args.length));
        int rounds = options.remove("--rounds") ? Integer.parseInt(options.pop()) : 5;
        Pattern wanted = Pattern.compile(options.isEmpty() ? "" : options.pop());
        Path folder = Files.createTempDirectory("dowse-bench");
        Bench bench = new Bench(args[0], args[1], folder);
        boolean exact = true;
        try {
            for (Contest contest : Stream.of(
                            Contest.ALL, ProfileContests.ALL, RecordingContests.ALL, ScriptContests.ALL)
                    .flatMap(List::stream)
                    .toList()) {
                exact &= !wanted.matcher(contest.name()).find() || bench.hold(contest, rounds);
            }
            if (wanted.matcher(RecordingContests.FILES).find()) {
                RecordingContests.compareFiles(bench::shell, rounds);
            }
        } finally {
            bench.shell("rm -r \"$PWD\"", Map.of());
        }
        if (!exact) {
            System.out.println("\ndowse did not give every event exactly once.");
            System.exit(1);
        }
    }

    /** Each round runs everyone once, so that a ratio compares runs that were close in time. */
    private boolean hold(Contest contest, int rounds) throws IOException, InterruptedException {
        List<Double> untraced = new ArrayList<>();
        Map<Contender, List<Sample>> added = new LinkedHashMap<>();
        for (int round = 0; round < rounds; round++) {
            untraced.add(run(contest, UNTRACED).nanos());
            for (Contender contender : contest.contenders()) {
                Sample sample = run(contest, contender);
                added.computeIfAbsent(contender, key -> new ArrayList<>())
                        .add(new Sample(sample.nanos() - untraced.getLast(), sample.seen()));
            }
        }

        List<Sample> ours = requireNonNull(added.get(contest.contenders().getFirst()));
        System.out.printf("%n%s: %s us each untraced, %d rounds%n", contest.name(), spread(untraced, 1e-3), rounds);
        System.out.printf("  %-14s %-24s %-24s %s%n", "", "us added", "dowse's part of that", "least seen");
        added.forEach((contender, samples) -> System.out.printf(
                "  %-14s %-24s %-24s %s%n",
                contender.name(),
                spread(samples.stream().map(Sample::nanos).toList(), 1e-3),
                spread(
                        IntStream.range(0, rounds)
                                .mapToObj(i ->
                                        ours.get(i).nanos() / samples.get(i).nanos())
                                .toList(),
                        1),
                percent(samples.stream().mapToDouble(Sample::seen).min().orElseThrow())));
        return ours.stream().allMatch(sample -> sample.seen() == 1);
    }

    private static String percent(double part) {
        return Double.isNaN(part) ? "not counted" : String.format(Locale.ROOT, "%.4f%%", 100 * part);
    }

    /** The median, and the range. */
    static String spread(List<Double> values, double scale) {
        double[] sorted =
                values.stream().mapToDouble(value -> value * scale).sorted().toArray();
        double median = (sorted[sorted.length / 2] + sorted[(sorted.length - 1) / 2]) / 2;
        return String.format(Locale.ROOT, "%.3f (%.3f-%.3f)", median, sorted[0], sorted[sorted.length - 1]);
    }

    private Sample run(Contest contest, Contender contender) throws IOException, InterruptedException {
        long count = (long) (contest.count() * contender.share());
        String work = contest.loop().equals(Contest.REDIS)
                ? Path.of(dowse).resolveSibling("scripts/lib/bench-redis").toString()
                : program + " " + contest.loop();
        Map<String, String> variables = Map.of("LOOP", work + " " + count + " elapsed", "COUNT", Long.toString(count));
        shell("rm -rf out* elapsed; " + contender.command(), variables);
        double nanos = Double.parseDouble(Files.readString(folder.resolve("elapsed"))) / count;
        return new Sample(nanos, Double.parseDouble(shell(contender.count(), variables)) / count);
    }

    private String shell(String line, Map<String, String> variables) throws IOException, InterruptedException {
        ProcessBuilder builder =
                new ProcessBuilder("sh", "-c", line).directory(folder.toFile()).redirectErrorStream(true);
        builder.environment().putAll(Map.of("DOWSE", dowse, "PROGRAM", program, "OUT", "out"));
        builder.environment().putAll(variables);
        Process process = builder.start();
        String output = new String(process.getInputStream().readAllBytes(), UTF_8);
        if (process.waitFor() != 0) {
            throw new IOException("'" + line + "' failed:\n" + output);
        }
        return output;
    }
}
