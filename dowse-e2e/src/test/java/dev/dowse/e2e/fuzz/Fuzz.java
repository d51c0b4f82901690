package dev.dowse.e2e.fuzz;

import dev.dowse.cli.session.SessionFileFuzzer;
import dev.dowse.cli.session.WireFuzzer;
import dev.dowse.decode.RecordFuzzer;
import dev.dowse.decode.connection.ConnectionFuzzer;
import dev.dowse.decode.runtime.hotspot.HotspotFuzzer;
import dev.dowse.decode.runtime.python.PythonFuzzer;
import dev.dowse.decode.runtime.v8.V8Fuzzer;
import dev.dowse.decode.stack.ElfFuzzer;
import dev.dowse.decode.stack.PerfMapFuzzer;
import dev.dowse.decode.stack.StackFuzzer;
import dev.dowse.export.otlp.ReplyFuzzer;
import dev.dowse.output.ctf.RecordingFuzzer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.SplittableRandom;

/** Gives a fuzzer its inputs: from Jazzer, or by changing its seeds at random. It writes in the working directory. */
public final class Fuzz {
    private static Fuzzer chosen;

    private Fuzz() {}

    private static Fuzzer named(String name) {
        return switch (name) {
            case "events" -> new EventFuzzer();
            case "expressions" -> new ExpressionFuzzer();
            case "scripts" -> new ScriptFuzzer();
            case "session-files" -> new SessionFileFuzzer();
            case "protocol" -> new WireFuzzer();
            case "recordings" -> new RecordingFuzzer();
            case "perf-maps" -> new PerfMapFuzzer();
            case "hotspot" -> new HotspotFuzzer();
            case "python" -> new PythonFuzzer();
            case "v8" -> new V8Fuzzer();
            case "records" -> new RecordFuzzer();
            case "requests" -> new ConnectionFuzzer();
            case "replies" -> new ReplyFuzzer();
            case "stacks" -> new StackFuzzer();
            case "elf" -> new ElfFuzzer();
            default -> throw new IllegalArgumentException("there is no fuzzer " + name);
        };
    }

    public static void fuzzerInitialize(String[] arguments) {
        chosen = named(arguments[0]);
    }

    public static void fuzzerTestOneInput(byte[] input) throws Exception {
        chosen.accepts(input);
    }

    /**
     * {@code NAME ROUNDS SEED} leaves the seeds in the folder "corpus", and the input that was tried last in "input".
     * {@code NAME FILE} tries one input.
     */
    public static void main(String[] arguments) throws Exception {
        Fuzzer fuzzer = named(arguments[0]);
        if (arguments.length == 2) {
            System.out.println(fuzzer.accepts(Files.readAllBytes(Path.of(arguments[1]))) ? "accepted" : "refused");
            return;
        }
        List<byte[]> seeds = fuzzer.seeds();
        Path corpus = Files.createDirectories(Path.of("corpus"));
        for (int i = 0; i < seeds.size(); i++) {
            Path file = Files.write(corpus.resolve("seed-" + i), seeds.get(i));
            if (!fuzzer.accepts(seeds.get(i))) {
                throw new AssertionError(file + " is refused");
            }
        }
        Mutator mutator = new Mutator(seeds, fuzzer.hasOffsets(), new SplittableRandom(Long.parseLong(arguments[2])));
        int rounds = Integer.parseInt(arguments[1]);
        int accepted = 0;
        for (int round = 0; round < rounds; round++) {
            byte[] input = mutator.next();
            Files.write(Path.of("input"), input);
            accepted += fuzzer.accepts(input) ? 1 : 0;
        }
        System.out.println(accepted + " accepted, " + (rounds - accepted) + " refused");
    }
}
