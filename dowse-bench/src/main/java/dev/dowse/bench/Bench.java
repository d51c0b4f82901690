package dev.dowse.bench;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Takes the arguments of scripts/bench. */
public final class Bench {
    private static final Contender UNTRACED = new Contender("untraced", "$LOOP", Contender.UNCOUNTED);
    private static final String ROW = "  %-16s %-28s %-24s %-13s %s%n";

    /** One run: microseconds for each turn of the loop, and the part of its events that the tracer gave. */
    private record Sample(double micros, double seen) {}

    private Bench() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        List<String> words = new ArrayList<>(List.of(args));
        int rounds = take(words, "--rounds", 5);
        int minutes = take(words, "--minutes", AgentCost.USUAL_MINUTES);
        if (rounds == 0 || minutes == 0 || words.size() > 1) {
            System.err.println("usage: scripts/bench [PATTERN] [--rounds N] [--minutes N]");
            System.exit(2);
        }
        Pattern wanted = Pattern.compile(String.join("", words));
        Shell shell = new Shell(Files.createTempDirectory("dowse-bench"));
        boolean exact = true;
        try {
            for (Contest contest : Stream.of(
                            SyscallContests.ALL,
                            RecordingContests.ALL,
                            ProbeContests.ALL,
                            ScriptContests.ALL,
                            ProfileContests.ALL,
                            IncidentContests.ALL,
                            RequestContests.ALL,
                            RuntimeContests.ALL,
                            StartContests.ALL,
                            WorkContests.ALL)
                    .flatMap(List::stream)
                    .toList()) {
                exact &= !wanted.matcher(contest.name()).find() || hold(contest, shell, rounds);
            }
            exact &= !wanted.matcher(Reading.NAME).find() || Reading.measure(shell, rounds);
            exact &= !wanted.matcher(AgentCost.NAME).find() || AgentCost.measure(shell, minutes);
            for (OwnCosts costs : OwnCosts.ALL) {
                if (wanted.matcher(costs.name()).find()) {
                    costs.measure(shell, rounds);
                }
            }
            for (Agreement agreement : Agreement.ALL) {
                if (wanted.matcher(agreement.name()).find()) {
                    agreement.measure(shell);
                }
            }
            if (wanted.matcher(Footprint.NAME).find()) {
                Footprint.measure(shell);
            }
            if (wanted.matcher(Footprint.ANALYSES).find()) {
                Footprint.measureAnalyses(shell);
            }
            if (wanted.matcher(RequestContests.MEMORY).find()) {
                RequestContests.measureMemory(shell);
            }
            if (wanted.matcher(RecordingContests.FILES).find()) {
                RecordingContests.compareFiles(shell, rounds);
            }
        } finally {
            shell.run("rm -r \"$PWD\"", Map.of());
        }
        if (!exact) {
            System.out.println("\ndowse did not give every event exactly once.");
            System.exit(1);
        }
    }

    /** Takes an option and its count out of the words; 0 if that is no count. */
    private static int take(List<String> words, String option, int usual) {
        int at = words.indexOf(option);
        if (at < 0) {
            return usual;
        }
        String count = at + 1 < words.size() ? words.remove(at + 1) : "";
        words.remove(at);
        return count.matches("[1-9]\\d{0,3}") ? Integer.parseInt(count) : 0;
    }

    /** Each round runs everyone once, so that a ratio compares runs that were close in time. */
    private static boolean hold(Contest contest, Shell shell, int rounds) throws IOException, InterruptedException {
        List<Sample> untraced = new ArrayList<>();
        Map<Contender, List<Sample>> added = new LinkedHashMap<>();
        for (int round = 0; round < rounds; round++) {
            untraced.add(run(contest, UNTRACED, shell));
            for (Contender contender : contest.contenders()) {
                Sample alone = contender.loop().isEmpty()
                        ? untraced.getLast()
                        : run(contest, UNTRACED.withLoop(contender.loop()), shell);
                Sample sample = run(contest, contender, shell);
                added.computeIfAbsent(contender, key -> new ArrayList<>())
                        .add(new Sample(sample.micros() - alone.micros(), sample.seen()));
            }
        }

        List<Sample> ours = requireNonNull(added.get(contest.contenders().getFirst()));
        System.out.printf("%n%s: %s us each untraced, %d rounds%n", contest.name(), times(untraced), rounds);
        System.out.printf(ROW, "", "us added", "dowse's part of that", "least seen", "goal");
        added.forEach((contender, samples) -> {
            Spread part = Spread.of(IntStream.range(0, rounds)
                    .mapToDouble(i -> ours.get(i).micros() / samples.get(i).micros()));
            double seen = samples.stream().mapToDouble(Sample::seen).min().orElseThrow();
            System.out.printf(
                    ROW,
                    contender.name(),
                    times(samples),
                    part,
                    Double.isNaN(seen) ? "not counted" : String.format(Locale.ROOT, "%.4f%%", 100 * seen),
                    Double.isNaN(contender.goal())
                            ? ""
                            : contender.goal() + (part.median() <= contender.goal() ? ", met" : ", missed"));
        });
        System.out.printf(
                "  dowse adds %s%% to the work%n",
                Spread.of(IntStream.range(0, rounds)
                        .mapToDouble(i ->
                                100 * ours.get(i).micros() / untraced.get(i).micros())));
        return ours.stream().allMatch(sample -> sample.seen() == 1 || Double.isNaN(sample.seen()));
    }

    private static Spread times(List<Sample> samples) {
        return Spread.of(samples.stream().mapToDouble(Sample::micros));
    }

    private static Sample run(Contest contest, Contender contender, Shell shell)
            throws IOException, InterruptedException {
        long count = (long) (contest.count() * contender.share());
        Map<String, String> variables = Map.of("COUNT", Long.toString(count));
        String loop = contender.loop().isEmpty() ? contest.loop() : contender.loop();
        shell.run("rm -rf out* elapsed; export LOOP=\"" + loop + "\"; " + contender.command(), variables);
        double micros = Double.parseDouble(Files.readString(shell.folder().resolve("elapsed"))) / 1e3 / count;
        return new Sample(micros, Double.parseDouble(shell.run(contender.count(), variables)) / count);
    }
}
