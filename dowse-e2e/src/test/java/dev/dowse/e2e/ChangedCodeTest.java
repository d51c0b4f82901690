package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Code that is overwritten in its file, or copied out of it, while it has breakpoints. */
class ChangedCodeTest extends EndToEnd {
    private static final String DOUBLES = fixture("times2/libtwice.so.1");
    private static final String TRIPLES = fixture("times3/libtwice.so.1");
    private static final String HOST = fixture("plugin-host");
    private static final String PROBE = "call:./libtwice.so.1:twice";

    private String resultsOf(String library) throws IOException {
        return start(HOST, library).succeeds().out();
    }

    private static List<String> gaps(Trace trace) {
        return trace.all("lost").stream().map(gap -> gap.get("reason").asText()).toList();
    }

    private Job traced(Object... arguments) throws IOException {
        return dowse("-o", "trace.json", List.of(arguments)).succeeds();
    }

    private Trace written() {
        return Trace.of(Job.read(folder.resolve("trace.json")));
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    @Tag(Runner.QUICK)
    void aFileThatIsOverwrittenRunsAsItsNewContent() throws Exception {
        String library = ownCopy(DOUBLES);
        Job tracer = traced("-f", "-e", PROBE, "sh", "-ec", "$0 $1; cp $2 $1; $0 $1", HOST, library, TRIPLES);
        assertThat(tracer.out()).isEqualTo(resultsOf(DOUBLES) + resultsOf(TRIPLES));
        assertThat(written().all("call")).hasSize(6);
        assertThat(gaps(written())).singleElement().asString().contains("libtwice.so.1 was opened for writing");
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void soItDoesForAProcessWithProbesOfItsOwnThoughItsSizeAndTimeStay() throws Exception {
        String library = ownCopy(DOUBLES);
        start("sh", "-ec", "cp $0 next; touch -r $1 next", TRIPLES, library).succeeds();
        Job target = start(HOST, library, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "-e", "call:" + library + ":twice");
        start("cp", "-p", "next", library).succeeds();
        tracer.until("gave the file up", () -> (tracer.out() + tracer.err()).contains("has changed; trace again"));
        assertThat(target.go().succeeds().out()).endsWith(resultsOf(TRIPLES));
        assertThat(tracer.succeeds().trace().all("call")).isEmpty();
        assertThat(gaps(tracer.trace())).hasSize(1);
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void andForABystander() throws Exception {
        String library = ownCopy(DOUBLES);
        Job target = start(HOST, library, "wait").ready(1);
        Job tracer = attach("-f", "-p", target.pid(), "-e", "call:" + library + ":twice");
        assertThat(start("sh", "-ec", "$0 $1; cp $2 $1; $0 $1", HOST, library, TRIPLES)
                        .succeeds()
                        .out())
                .isEqualTo(resultsOf(DOUBLES) + resultsOf(TRIPLES));
        target.go().succeeds();
        assertThat(gaps(tracer.succeeds().trace())).hasSize(1);
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void probesComeBackIfTheContentIsTheSame() throws Exception {
        String library = ownCopy(DOUBLES);
        Job target = start(HOST, library, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "-e", "call:" + library + ":twice");
        for (int round = 1; round <= 2; round++) {
            int times = round;
            start("cp", DOUBLES, library).succeeds();
            tracer.until("came back", () -> (tracer.out() + tracer.err()).split("probes are back", -1).length > times);
        }
        target.go().succeeds();
        assertThat(tracer.succeeds().trace().all("call")).hasSize(6);
        assertThat(gaps(tracer.trace())).hasSize(2);
    }

    @Test
    void withoutALeaseAChangeIsStillSeen() throws Exception {
        String library = ownCopy(DOUBLES);
        Job writer = start("sh", "-ec", "exec 3<>$0; echo ready; read _; cat $1 >&3; read _", library, TRIPLES)
                .ready(1);
        Job target = start(HOST, library, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "-e", "call:" + library + ":twice");
        writer.go();
        tracer.until("gave the file up", () -> (tracer.out() + tracer.err()).contains("has changed; trace again"));
        writer.go().succeeds();
        assertThat(target.go().succeeds().out()).endsWith(resultsOf(TRIPLES));
        assertThat(gaps(tracer.succeeds().trace())).singleElement().asString().contains("was changed");
    }

    @ParameterizedTest
    @CsvSource({
        "mover, mover, overwrite, --no-inherit",
        "mover, mover, remap, -f",
        "mover, mover, heap, --no-inherit",
        "mover, mover, unmap, -f",
        "mover, mover, file, --no-inherit",
        "mover, mover, unmap-for-file, --no-inherit",
        "mover, mover, fork, -f",
        "mover-static, mover-static, remap, --no-inherit",
        "mover-static, mover-static, overwrite, -f",
        "mover-in-library, libmover.so, remap, --no-inherit",
        "mover-in-library, libmover.so, overwrite, -f"
    })
    void aProgramThatMovesItsCodeSurvives(String program, String file, String way, String children) throws Exception {
        Job tracer =
                traced(children, "-e", "call:" + ownCopy(fixture(file)) + ":price", ownCopy(fixture(program)), way);
        assertThat(tracer.out()).isEqualTo("3\n6\n");
        assertThat(written().all("call")).hasSize(1);
        assertThat(gaps(written())).singleElement().asString().contains("has moved code of", file);
    }

    @Test
    void soDoesAChildThatHasOnlyInheritedTheBreakpoints() throws Exception {
        assertThat(traced("-e", "call:" + fixture("mover") + ":price", fixture("mover"), "fork")
                        .out())
                .isEqualTo("3\n6\n");
        assertThat(written().whole().all("call")).hasSize(1);
    }

    @Test
    void codeThatWasMovedBeforeIsAGap() throws Exception {
        Job target = start(fixture("mover"), "remap", "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "--time", "0.1s", "-e", "call:mover:price");
        assertThat(gaps(tracer.succeeds().trace())).singleElement().asString().contains("has moved code of");
    }

    @ParameterizedTest
    @CsvSource({"mover, remap", "mover, overwrite", "mover-in-library, remap", "mover-in-library, overwrite"})
    void stacksAreWholeThroughMovedCode(String program, String way) throws Exception {
        List<String> options = List.of("--stack", "-e", "getppid");
        Trace launched = trace(options, fixture(program), way);
        Trace attached = attached(start(fixture(program), way, "wait"), options).trace();
        assertThat(List.of(launched, attached))
                .map(trace -> Stack.of(trace.all("syscall").getFirst()).outline())
                .containsOnly("parent main _start");
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    @Tag(Runner.QUICK)
    void onEveryKernel() throws Exception {
        aProgramThatMovesItsCodeSurvives("mover", "mover", "remap", "--no-inherit");
    }

    @ParameterizedTest
    @ValueSource(strings = {"heap", "file", "unmap-for-file"})
    @Tag(Runner.EVERY_KERNEL)
    void whereverItKeepsTheCopy(String way) throws Exception {
        aProgramThatMovesItsCodeSurvives("mover-in-library", "libmover.so", way, "--no-inherit");
    }

    @Test
    void soItDoesUnderTwoTracers() throws Exception {
        String program = ownCopy(fixture("mover"));
        Job target = start(HOST, DOUBLES, "wait").ready(1);
        Job other = attach("-f", "-p", target.pid(), "-e", "call:" + program + ":parent");
        assertThat(traced("-e", "call:" + program + ":price", program, "overwrite")
                        .out())
                .isEqualTo("3\n6\n");
        target.go().succeeds();
        other.succeeds();
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void soDoesABystanderWhichLeavesNoGap() throws Exception {
        String program = ownCopy(fixture("mover"));
        Job target = start(HOST, DOUBLES, "wait").ready(1);
        Job tracer = attach("-f", "-p", target.pid(), "-e", "call:" + program + ":price");
        assertThat(start(program, "overwrite").succeeds().out()).isEqualTo("3\n6\n");
        target.go().succeeds();
        assertThat(tracer.succeeds().trace().whole().all("call")).isEmpty();
    }
}
