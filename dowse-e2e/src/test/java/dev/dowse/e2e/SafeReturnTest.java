package dev.dowse.e2e;

import static dev.dowse.e2e.support.Trace.isUnavailable;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Runner;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Programs that a uretprobe would kill or mislead run as they do untraced, and each result meets its own call. */
class SafeReturnTest extends EndToEnd {
    private static final String RETURNS = fixture("returns");

    private Run calls(List<String> command, String... functions) throws IOException {
        String[] probes =
                Stream.of(functions).map(function -> "call:P:" + function).toArray(String[]::new);
        return unharmed(events(command.getFirst(), probes), command).sawEveryCallOf(functions);
    }

    @ParameterizedTest
    @ValueSource(strings = {"goroutines", "goroutines-O0"})
    void goWithGrowingStacksAndPanics(String name) throws Exception {
        calls(List.of(fixture(name)), "main.work", "main.risky", "main.catcher");
    }

    @ParameterizedTest
    @ValueSource(strings = {"exceptions-g++", "exceptions-clang++"})
    void cxxExceptions(String name) throws Exception {
        calls(List.of(fixture(name)), "thrower", "passer", "catcher", "tidy");
    }

    @ParameterizedTest
    @ValueSource(strings = {"mycrate", "mycrate-O0"})
    void rustPanics(String name) throws Exception {
        calls(List.of(fixture(name)), "mycrate::risky", "mycrate::passer", "mycrate::catcher");
    }

    @ParameterizedTest
    @CsvSource({"exceptions-g++, passer", "goroutines, main.work"})
    void aReturnProbeAloneIsAsSafe(String name, String function) throws Exception {
        Run run = unharmed(events(fixture(name), "uretprobe:P:" + function), fixture(name));
        assertThat(run.trace().all("return", function).stream()
                        .map(event -> event.get("ret").asText())
                        .sorted()
                        .toList())
                .isEqualTo(run.printed(function).stream()
                        .map(line -> line.substring(line.indexOf(' ') + 1))
                        .filter(result -> !result.equals("abandoned"))
                        .sorted()
                        .toList());
    }

    @Test
    void longjmp() throws Exception {
        calls(List.of(RETURNS, "longjmp"), "leap", "approach", "attempt");
    }

    @Test
    void fibersThatMoveBetweenThreads() throws Exception {
        assertThat(calls(List.of(RETURNS, "fibers"), "suspend").trace().countBy("tid", "call"))
                .hasSize(2);
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void exceptionsAndFibersOnOldKernelsToo() throws Exception {
        String exceptions = ownCopy(fixture("exceptions-g++"));
        String returns = ownCopy(RETURNS);
        unharmed(
                        List.of("-f", events(exceptions, "call:P:passer"), events(returns, "call:P:suspend")),
                        "sh",
                        "-c",
                        "\"$0\" && \"$1\" fibers",
                        exceptions,
                        returns)
                .sawEveryCallOf("passer", "suspend");
    }

    @Test
    void recursion200Deep() throws Exception {
        assertThat(calls(List.of(RETURNS, "recursion"), "descend").printed("descend"))
                .hasSize(200);
    }

    @Test
    void underASeccompAllowList() throws Exception {
        calls(List.of(RETURNS, "seccomp"), "confined");
    }

    @Test
    void tailCalls() throws Exception {
        for (String function : List.of("relay_twice", "relay", "through_pointer", "through_plt")) {
            assertThat(start("objdump", "--disassemble=" + function, RETURNS)
                            .succeeds()
                            .out())
                    .contains("\tjmp")
                    .doesNotContain("\tcall");
        }
        // The functions that it jumps to have no probes of their own here.
        calls(List.of(RETURNS, "tail"), "relay_twice");

        Run run = unharmed(events(RETURNS, "call:P:relay*", "call:P:finish", "call:P:through_*"), RETURNS, "tail")
                .sawEveryCallOf("relay_twice", "relay", "finish");
        for (String function : List.of("through_pointer", "through_plt")) {
            assertThat(run.trace().all("call", function))
                    .hasSameSizeAs(run.printed(function))
                    .allMatch(call -> isUnavailable(call.path("ret")));
        }
    }

    @Test
    void aGlobThatTakesInStartDlsymSetjmpVforkAndColdParts() throws Exception {
        assertThat(start("objdump", "--disassemble=checked.cold", RETURNS)
                        .succeeds()
                        .out())
                .contains("\tret");
        Run run = unharmed(
                        List.of(
                                events(RETURNS, "call:P:*"),
                                events("libc", "call:P:dl*", "call:P:*setjmp", "call:P:*longjmp", "call:P:*vfork")),
                        RETURNS,
                        "delicate")
                .sawEveryCallOf("leap", "approach", "attempt", "checked");
        assertThat(run.output()).contains("next found\n", "child 5\n");
        assertThat(run.trace().all("call", "dlsym")).hasSize(1);
        assertThat(run.trace().all("call"))
                .noneMatch(call -> call.get("name").asText().contains(".cold"));
    }

    @Test
    void everyFunctionOfGlibc() throws Exception {
        Run run = unharmed(List.of("-s", "-e", "call:libc:*"), RETURNS, "delicate", "fibers");
        assertThat(run.trace().all("summary"))
                .filteredOn(row -> row.get("name").asText().matches("(_IO_|__)?printf"))
                .extracting(row -> row.get("count").asLong())
                .containsExactly(run.output().lines().count());
    }

    @Test
    void theTrampolineWorksWhereItIsHarmless() throws Exception {
        unharmed(
                        List.of("--returns", "trampoline", events(RETURNS, "call:P:finish", "call:P:through_*")),
                        RETURNS,
                        "tail")
                .sawEveryCallOf("finish", "through_pointer", "through_plt");
    }
}
