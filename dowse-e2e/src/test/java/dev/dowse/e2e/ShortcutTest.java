package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Breakpoints go where they cost less, but only where that changes nothing. */
class ShortcutTest extends EndToEnd {
    private static final String PROGRAM = fixture("shortcuts");
    private static final List<Long> ARGUMENTS = LongStream.range(0, 10).boxed().toList();

    private Run run(Object... options) throws IOException {
        Job job = dowse("-o", "trace.json", List.of(options), PROGRAM).succeeds();
        return new Run(Trace.of(Job.read(folder.resolve("trace.json"))).whole(), job.out(), job.err());
    }

    private static List<Long> arguments(Trace trace, String kind, String name) {
        return trace.all(kind, name).stream()
                .map(event -> event.at("/args/n").asLong())
                .toList();
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void anEntryMovesOnlyWhereEveryCallAndNothingElseComesBy() throws IOException {
        List<String> names =
                List.of("guarded", "overwriting", "reading", "looping", "switching", "entered_near", "entered_far");
        Run run = run(names.stream()
                .map(name -> List.of("-e", "uprobe:" + PROGRAM + ":" + name + "(n=arg0)"))
                .toList());

        assertThat(run.output().lines())
                .contains(
                        "guarded 4",
                        "overwriting 0",
                        "reading 0",
                        "looping 0",
                        "switching 0",
                        "entered_near 0",
                        "entered_far 0");
        assertThat(names)
                .allSatisfy(name -> assertThat(
                                arguments(run.trace(), "probe", name).stream().distinct())
                        .isEqualTo(ARGUMENTS));
        assertThat(run.trace().all("probe")).hasSize(10 * names.size() + 10);
    }

    @Test
    void aRegisterThatNobodyAsksForMayBeOverwrittenOnTheWay() throws IOException {
        Run run = run("-e", "uprobe:" + PROGRAM + ":overwriting(other=arg1)");

        assertThat(run.output().lines()).contains("overwriting 5");
        assertThat(run.trace().all("probe")).hasSize(10);
    }

    @Test
    void aMovedProbeHasTheAddressAndTheStackOfItsEntry() throws IOException {
        List<String> options = List.of("--stack", "-e", "uprobe:" + PROGRAM + ":guarded(page_offset=%rip & 4095)");
        Run moved = run(options);
        Run exact = run("--exact-sites", options);

        assertThat(moved.output().lines()).contains("guarded 4");
        assertThat(exact.output().lines()).contains("guarded 0");
        assertThat(moved.trace().values("page_offset")).isEqualTo(exact.trace().values("page_offset"));
        assertThat(topFrames(moved)).hasSize(10).isEqualTo(topFrames(exact));
    }

    private static List<String> topFrames(Run run) {
        return run.trace().all("probe").stream()
                .map(event -> event.at("/stack/0"))
                .map(frame ->
                        frame.get("function") + frame.get("address").asText().replaceFirst(".*(...)", "$1"))
                .toList();
    }

    @Test
    void allOfTheCLibraryGivesTheSameCallsAndValues() throws IOException {
        assertSameBothWays("ls -l /usr");
    }

    @Tag(Runner.THOROUGH)
    @ParameterizedTest
    @ValueSource(
            strings = {
                "/usr/bin/python3 -c 'import json, re; print(json.dumps(re.findall(\"a+\", \"banana\")))'",
                "bash -c 'for i in {1..20}; do printf \"%5.2f %q %(%c)T\\n\" $i \"a b\"; done'",
                "perl -MPOSIX -e 'print strftime(\"%c\", gmtime), sort map { lc } <*>'"
            })
    void alsoUnderInterpreters(String command) throws IOException {
        assertSameBothWays(command);
    }

    /** A handler can run between an entry and its moved breakpoint, so only the order may differ. */
    @Test
    @Tag(Runner.THOROUGH)
    void alsoAmongSignals() throws IOException {
        assertSameBothWays("bash -c 'for i in {1..20}; do echo $(date); done'", Stream::sorted);
    }

    private void assertSameBothWays(String command) throws IOException {
        assertSameBothWays(command, UnaryOperator.identity());
    }

    /** Two tracers watch one run, so that even addresses have to be equal. */
    private void assertSameBothWays(String command, UnaryOperator<Stream<String>> order) throws IOException {
        Job target = start("sh", "-c", "echo ready; read _; exec " + command).ready(1);
        List<String> options = List.of("-p", "" + target.pid(), "-e", "uprobe:libc:*(a=arg0, b=arg1, at=%rip)");
        Job moved = attach(options);
        Job exact = attach("--exact-sites", options);
        target.go().succeeds();

        List<String> calls = order.apply(calls(exact)).toList();
        assertThat(calls).hasSizeGreaterThan(1000);
        assertThat(order.apply(calls(moved)).toList()).isEqualTo(calls);
    }

    private static Stream<String> calls(Job tracer) {
        return tracer.succeeds().trace().whole().all("probe").stream()
                .map(event -> event.get("name").asText() + event.get("args"));
    }

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void aLeafReturnsThroughTheTrampoline() throws IOException {
        Run run = run("-e", "call:" + PROGRAM + ":guarded(n=arg0)");

        assertThat(run.output().lines()).contains("guarded 4");
        assertThat(arguments(run.trace(), "call", "guarded")).isEqualTo(ARGUMENTS);
        assertThat(run.trace().all("call").stream().map(call -> call.get("ret")).map(JsonNode::asLong))
                .isEqualTo(LongStream.rangeClosed(1, 10).boxed().toList());
    }

    @ParameterizedTest
    @ValueSource(strings = {"peeking 0 7", "calling 0 7"})
    void oneThatReadsItsReturnAddressOrCallsDoesNot(String breakpoints) throws IOException {
        Run run = run("-e", "call:" + PROGRAM + ":" + breakpoints.split(" ", -1)[0]);

        assertThat(run.output().lines()).contains(breakpoints);
        assertThat(run.trace().all("call")).hasSize(10);
    }

    @Test
    void norDoesOneWhoseProgramHandlesSignals() throws IOException {
        String program = fixture("shortcuts-handling");
        Run run = unharmed(List.of("-e", "call:" + program + ":faulting"), program);

        assertThat(run.trace().all("call")).hasSize(1);
        assertThat(dowse("--returns", "trampoline", "-e", "call:" + program + ":faulting", program)
                        .succeeds()
                        .out())
                .isNotEqualTo(run.output());
    }
}
