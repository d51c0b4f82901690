package dev.dowse.e2e;

import static dev.dowse.e2e.support.Trace.isUnavailable;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.core.JsonPointer;
import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.signatures.Signatures;
import dev.dowse.e2e.signatures.Source;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Random signatures, against the program's own account: a parameter or a result is right, or is marked unavailable. */
class ConventionTest extends EndToEnd {
    private static final int FUNCTIONS = 150;

    /** With the percentage of whole numbers that may be unavailable, so that showing nothing does not pass. */
    private static final Map<String, Integer> COMPILERS = Map.of(
            "gcc -O0", 0,
            "gcc -O2", 50,
            "clang -O0", 0,
            "clang -O2", 50,
            "/usr/bin/rustc -Copt-level=0", 30,
            "/usr/bin/rustc -Copt-level=2", 60);

    private static Stream<Arguments> builds(LongStream seeds) {
        return seeds.boxed()
                .flatMap(seed -> COMPILERS.keySet().stream().sorted().map(compiler -> Arguments.of(compiler, seed)));
    }

    /** With seed 5, clang drops the first half of a parameter and the second half of a result. */
    static Stream<Arguments> fewSeeds() {
        return Stream.concat(builds(LongStream.of(1)), Stream.of(Arguments.of("clang -O2", 5L)));
    }

    static Stream<Arguments> manySeeds() {
        return builds(LongStream.rangeClosed(2, 20));
    }

    @ParameterizedTest
    @MethodSource("manySeeds")
    @Tag(Runner.SOAK)
    void moreOfThem(String compiler, long seed) throws Exception {
        noValueIsFalse(compiler, seed);
    }

    @ParameterizedTest
    @MethodSource("fewSeeds")
    void noValueIsFalse(String compiler, long seed) throws Exception {
        Signatures signatures = new Signatures(seed, FUNCTIONS);
        build("gcc", signatures, Source.Dialect.ACCOUNT, "account");
        build(compiler, signatures, compiler.contains("rustc") ? Source.Dialect.RUST : Source.Dialect.C, "prog");
        Map<String, List<JsonNode>> calls = trace("-e", "call:./prog:fn[0-9]*", "./prog").whole().all("call").stream()
                .collect(Collectors.groupingBy(call -> call.get("name").asText().replace("prog::", "")));
        assertThat(calls.values()).hasSize(FUNCTIONS).allMatch(both -> both.size() == Signatures.CALLS);

        List<String> wrong = new ArrayList<>();
        int[] numbers = new int[2];
        int[] unavailable = new int[2];
        for (String line : start("./account").succeeds().out().lines().toList()) {
            String[] words = line.split(" ", -1);
            JsonNode shown = at(calls.get(words[0]).get(Integer.parseInt(words[1])), JsonPointer.compile(words[2]));
            JsonNode truth = Trace.parse(words[3]);
            boolean isRight =
                    truth.isDouble() ? shown.isNumber() && shown.asDouble() == truth.asDouble() : shown.equals(truth);
            if (!isRight && !isUnavailable(shown)) {
                wrong.add(line + ", not " + shown);
            }
            // BPF cannot read floating-point registers.
            if (!truth.isDouble()) {
                int kind = words[2].startsWith("/ret") ? 1 : 0;
                numbers[kind]++;
                unavailable[kind] += isRight ? 0 : 1;
            }
        }
        System.out.printf(
                "%s, seed %d: %d false; unavailable are %d of %d whole numbers in parameters, and %d of %d in results%n",
                compiler, seed, wrong.size(), unavailable[0], numbers[0], unavailable[1], numbers[1]);
        assertThat(wrong).isEmpty();
        assertThat(100.0 * (unavailable[0] + unavailable[1]) / (numbers[0] + numbers[1]))
                .isLessThanOrEqualTo(COMPILERS.get(compiler));
    }

    private void build(String compiler, Signatures signatures, Source.Dialect dialect, String name) throws Exception {
        String file = name + (dialect == Source.Dialect.RUST ? ".rs" : ".c");
        Files.writeString(folder.resolve(file), Source.of(signatures, dialect));
        start(List.of(compiler.split(" ", -1)), "-g", file, "-o", name).succeeds();
    }

    /** A part of a value that is unavailable is so too. */
    private static JsonNode at(JsonNode value, JsonPointer way) {
        if (way.matches() || isUnavailable(value)) {
            return value;
        }
        return at(
                value.isArray() ? value.path(way.getMatchingIndex()) : value.path(way.getMatchingProperty()),
                way.tail());
    }
}
