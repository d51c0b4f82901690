package dev.dowse.bench;

import static dev.dowse.bench.RuntimeContests.SOURCES;

import java.io.IOException;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Profiles a real program with dowse, and in another run with its runtime's own profiler, and compares the shares of its
 * functions.
 *
 * @param byPeer a line for the shell that prints folded stacks, with dowse's names for the functions
 * @param naming a sed script for dowse's folded stacks, where the peer has less of the names
 */
record Agreement(String name, String runtime, String work, String peer, String byPeer, String naming) {
    static final String JAVAC = "$JAVA_HOME/bin/javac -d out.classes -proc:none -nowarn"
            + " -cp \"$(ls $ROOT/target/dowse/lib/*.jar $HOME/.m2/repository/org/jspecify/jspecify/*/*.jar"
            + " | grep -v '/dowse-[^/]*$' | tr '\\n' :)\""
            + " $(find $ROOT/dowse-core/src/main/java $ROOT/dowse-core/target/generated-sources -name '*.java'"
            + " ! -name module-info.java)";

    private static final String DJANGO = "/usr/bin/python3 " + SOURCES + "/python/shop.py 600";
    private static final String TSC = "$ROOT/dowse-bench/target/typescript/node_modules/typescript/lib/tsc.js"
            + " --allowJs --checkJs --noEmit --target esnext"
            + " $ROOT/dowse-bench/target/typescript/node_modules/typescript/lib/_tsc.js";
    private static final int SHOWN = 10;

    static final List<Agreement> ALL = List.of(
            new Agreement(
                    "agreement: javac",
                    "java",
                    JAVAC,
                    "async-profiler",
                    JAVAC + " -J" + RuntimeContests.ASYNC_PROFILER
                            + ",interval=2ms,cstack=no,ann,file=out.collapsed >/dev/null 2>&1;"
                            // Only Java's frames have a mark for their tier.
                            + " sed -E 's/^/;/; s/ ([0-9]+)$/;#\\1/; s/;[^;]*([$][$]Lambda|LambdaForm[$]|[$]Holder)[^;]*//g;"
                            + " s/;([^;]*)_\\[[01ij]\\]/,\\1/g; s/;[^;,#][^;,]*//g; s/;#/ /; y|,/|;.|; s/^;//' out.collapsed",
                    ""),
            new Agreement(
                    "agreement: Django",
                    "python",
                    DJANGO,
                    "py-spy",
                    "$PY_SPY record -r 499 -f raw -o out.raw -- " + DJANGO + " >/dev/null 2>&1;"
                            + " sed -E 's/ [(][^;]*[)]//g' out.raw",
                    "s/(^|;)[^;]*[.]/\\1/g"),
            new Agreement(
                    "agreement: TypeScript's compiler",
                    "node",
                    "node " + TSC,
                    "--cpu-prof",
                    "node --cpu-prof --cpu-prof-name out.cpuprofile " + TSC + " >/dev/null; node " + SOURCES
                            + "/js/fold.js out.cpuprofile",
                    ""));

    /** Each function's share of the samples, in percent: as the innermost, and anywhere in the stack. */
    private record Shares(Map<String, Double> self, Map<String, Double> total) {
        static Shares of(List<String> folded) {
            Shares shares = new Shares(new HashMap<>(), new HashMap<>());
            List<String> lines =
                    folded.stream().filter(line -> line.lastIndexOf(' ') > 0).toList();
            double all = lines.stream().mapToDouble(Shares::countOf).sum();
            for (String line : lines) {
                List<String> functions =
                        List.of(line.substring(0, line.lastIndexOf(' ')).split(";", -1));
                double share = 100 * countOf(line) / all;
                shares.self.merge(functions.getLast(), share, Double::sum);
                Set.copyOf(functions).forEach(function -> shares.total.merge(function, share, Double::sum));
            }
            return shares;
        }

        private static double countOf(String line) {
            return Double.parseDouble(line.substring(line.lastIndexOf(' ') + 1));
        }
    }

    void measure(Shell shell) throws IOException, InterruptedException {
        String byDowse =
                "rm -rf out*; $DOWSE profile --on-cpu -o out.json -- " + work + " >/dev/null 2>&1; /usr/bin/python3 "
                        + SOURCES + "/python/fold.py out.json " + runtime + " | sed -E '1!{" + naming + "}'";
        List<String> lines = shell.run(byDowse, Map.of()).lines().toList();
        Shares ours = Shares.of(lines.subList(1, lines.size()));
        Shares theirs = Shares.of(shell.run(byPeer, Map.of()).lines().toList());
        System.out.printf(
                Locale.ROOT,
                "%n%s: %.2f%% of dowse's samples are whole%n  %7s  %14s  self, in percent%n",
                name,
                100 * Double.parseDouble(lines.getFirst()),
                "dowse",
                peer);
        theirs.self().keySet().stream()
                .sorted(Comparator.comparing(function -> -theirs.self().getOrDefault(function, 0.0)))
                .limit(SHOWN)
                .forEach(function -> System.out.printf(
                        Locale.ROOT,
                        "  %7.1f  %14.1f  %s%n",
                        ours.self().getOrDefault(function, 0.0),
                        theirs.self().get(function),
                        function));
        printLargestDifference("self", ours.self(), theirs.self());
        printLargestDifference("total", ours.total(), theirs.total());
    }

    private static void printLargestDifference(String kind, Map<String, Double> ours, Map<String, Double> theirs) {
        Stream.concat(ours.keySet().stream(), theirs.keySet().stream())
                .map(name -> Map.entry(name, Math.abs(ours.getOrDefault(name, 0.0) - theirs.getOrDefault(name, 0.0))))
                .max(Map.Entry.comparingByValue())
                .ifPresent(most -> System.out.printf(
                        Locale.ROOT,
                        "  the largest difference in any function's %s share is %.1f points, in %s%n",
                        kind,
                        most.getValue(),
                        most.getKey()));
    }
}
