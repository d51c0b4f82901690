package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Profile;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Said;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

/** JavaScript's frames, beside what V8 says of them. */
class NodeStackTest extends EndToEnd {
    private static final String SAYS = fixture("node/says.js");
    private static final List<String> MKDIR = List.of("--stack", "-e", "mkdir");

    /**
     * The command for a build, and then any options. A version is conda-forge's, which has V8 in a library. The machine's
     * own Node may have it in the program.
     */
    private static List<String> node(String build) {
        String[] words = build.split(" ");
        String program = words[0].equals("machine") ? "node" : Said.RUNTIMES + "/nodejs" + words[0] + "/bin/node";
        return Stream.concat(Stream.of(program), Stream.of(words).skip(1)).toList();
    }

    private List<Said> play(List<String> options, String build, String... scenes) throws Exception {
        Run run = attached(start(node(build), SAYS, "wait", List.of(scenes)), options);
        return Said.of(run.output(), run.trace());
    }

    private static Stream<String> outlines(List<Said> all) {
        return all.stream().map(said -> said.taken().outline());
    }

    @ParameterizedTest
    @Builds(
            usual = "24",
            thorough = {"machine", "20", "22", "20 --no-short-builtin-calls", "22 --interpreted-frames-native-stack"})
    void eachStackIsAsV8Says(String build) throws Exception {
        List<Said> all = play(
                MKDIR,
                build,
                "tiers",
                "replaced",
                "reused",
                "names",
                "sources",
                "reentered",
                "wasm",
                "resumed",
                "workers");
        all.forEach(Said::isRight);
        assertThat(all.stream().flatMap(said -> said.taken().frames().stream()))
                .noneMatch(frame -> frame.path("function").asText().matches("(v8::|Builtins_).*"))
                .anyMatch(frame -> frame.path("function").asText().equals("price")
                        && frame.get("inlined").asBoolean())
                .anyMatch(frame -> frame.path("file").asText().equals(folder + "/module.mjs"));
        assertThat(outlines(all))
                .allMatch(outline -> outline.matches(".*uv_fs_mkdir node::fs::MKDir mkdirSync say .*"))
                .anyMatch(outline -> outline.matches(".* say outer \\(anonymous\\) node::contextify.* reentered .*"))
                .anyMatch(outline -> outline.contains("imported [WebAssembly] wasm"))
                .anyMatch(outline -> outline.matches(".* second work .*node::worker::Worker::Run.*"));
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void compiledFramesAndLargeScripts() throws Exception {
        play(MKDIR, "24", "tiers", "sources").forEach(Said::isRight);
    }

    @ParameterizedTest
    @Builds(
            usual = "24",
            thorough = {"machine", "20", "22"})
    void aLargeScriptsLinesAreReadFromItsProcess(String build) throws Exception {
        Job node = start(node(build), SAYS, "wait", "generated", "wait").ready(1);
        Job tracer = attach("-p", node.pid(), MKDIR);
        node.go().ready(2);
        Said.of(node.out(), tracer.signal("INT").ended().trace()).forEach(Said::isRight);
    }

    @Test
    void inAContainerWithItsOwnPidsAndPaths() throws Exception {
        Job node = start(contained(node("24")), SAYS, "wait", "tiers", "wait").ready(1);
        Job tracer = attach("-p", node.proc("task/" + node.pid() + "/children").strip(), MKDIR);
        node.go().ready(2);
        Said.of(node.out(), tracer.signal("INT").ended().trace()).forEach(Said::isRight);
    }

    /** Here dowse reads nothing until the process is long gone. */
    @ParameterizedTest
    @Builds(
            usual = "24",
            thorough = {"machine", "20", "22"})
    void namesAndLinesOutliveTheProcess(String build) throws Exception {
        Job node = start(node(build), SAYS, "wait", "tiers", "bundled", "generated")
                .ready(1);
        Job tracer = attach("-p", node.pid(), MKDIR).signal("STOP");
        tracer.until("stopped", () -> tracer.proc("status").contains("State:\tT"));
        node.go().succeeds();
        List<Said> all = Said.of(node.out(), tracer.signal("CONT").succeeds().trace());
        all.subList(0, all.size() - 1).forEach(Said::isRight);
        assertThat(all.getLast().found()).startsWith("last generated.js:0");
    }

    @ParameterizedTest
    @Builds(
            usual = "24",
            thorough = {"machine", "20", "22"})
    void aProcessThatOnlyStartsAndEndsHasItsFrames(String build) throws Exception {
        Trace trace = trace(MKDIR, "--", node(build), "-e", "function save() {\nfs.mkdirSync('made') }\nsave()");
        assertThat(Stack.of(trace.all("syscall")).getLast().frames().stream().filter(frame -> frame.has("runtime")))
                .allMatch(frame -> frame.get("runtime").asText().equals("node") && frame.has("line"))
                .map(Said::notationOf)
                .containsSequence("save [eval]:2", "(anonymous) [eval]:3");
    }

    @ParameterizedTest
    @Tag(Runner.EVERY_KERNEL)
    @Builds(
            usual = "24",
            thorough = {"machine", "20", "22"})
    void threadsThatWereAlreadyBlockedHaveTheirFrames(String build) throws Exception {
        Job node = start(node(build), SAYS, "stuck").ready(1);
        Profile profile = Profile.of(
                profile("-p", node.pid(), "--time", "500ms").succeeds().out());
        assertThat(Stack.of(profile.blocked().rows()))
                .allMatch(Stack::isWhole)
                .map(Stack::outline)
                .anyMatch(outline -> outline.matches(".*node::fs::Read readSync wait .*node::Start.*"))
                .anyMatch(outline -> outline.matches(".*\\[Atomics.wait] sleep .*node::worker::Worker::Run.*"));
    }

    @ParameterizedTest
    @Builds(
            usual = "24",
            thorough = {
                "machine",
                "20",
                "22",
                "20 --no-opt",
                "22 --jitless",
                "24 --no-opt --no-maglev --no-sparkplug",
                "24 --no-opt"
            })
    void samplesHaveOnlyCallsThatTheProgramMakes(String build) throws Exception {
        Job node = start(node(build), SAYS, "wait", "spin", "wait").ready(1);
        Job tracer = profile("-p", node.pid(), "--on-cpu", "--frequency", 2000).tracing();
        node.go().ready(2);
        Profile samples = Profile.of(tracer.signal("INT").ended().out())
                .where(row -> row.get("count").asInt() > 0);
        Profile whole = samples.where(row -> Stack.of(row).isWhole());
        assertThat(whole.count()).isGreaterThan(samples.count() * 97 / 100).isGreaterThan(500);

        List<String> said =
                node.out().lines().filter(line -> line.startsWith("said ")).toList();
        Profile inBranch = whole.where(row ->
                Stack.of(row).runtimeFunctions().stream().limit(1).anyMatch(name -> name.matches("leaf|branch")));
        assertThat(inBranch.count()).isGreaterThan(whole.count() / 4);
        Profile right = inBranch.where(row -> said.stream().anyMatch(line -> line.endsWith(";" + callersOf(row))));
        assertThat(right.count()).isGreaterThan(inBranch.count() * 97 / 100);
        assertThat(Stack.of(inBranch.rows()))
                .map(stack -> String.join(" ", stack.runtimeFunctions()))
                .filteredOn(calls -> !calls.matches("(leaf )?branch spin \\(anonymous\\) Module._compile .*"))
                .isEmpty();
        assertThat(Stack.of(whole.rows()))
                .map(Stack::outline)
                .anyMatch(outline -> outline.matches(".*\\[GC] .*spin .*"));
    }

    /** The lines from which a row's innermost function has been called, in the fixture's notation. */
    private static String callersOf(JsonNode row) {
        return String.join(
                ";",
                Stack.of(row).frames().stream()
                        .filter(frame -> frame.has("runtime"))
                        .skip(1)
                        .map(Said::notationOf)
                        .toList());
    }

    @Test
    void nativeKeepsV8() throws Exception {
        List<Said> all = play(List.of("--native", "-e", "mkdir"), "24", "reentered");
        all.forEach(Said::isRight);
        assertThat(outlines(all))
                .allMatch(outline -> outline.matches(
                        ".* say Builtins_JSEntryTrampoline Builtins_JSEntry v8::.* Builtins_CEntry\\S+ outer .*"));
    }

    /** The three calls have the same native frames, which no cache may take for the same stack. */
    @ParameterizedTest
    @Builds(
            usual = "24",
            thorough = {"machine", "22", "24 --jitless"})
    void aLoopOfWritesLosesNone(String build) throws Exception {
        Map<String, Long> counts = attached(
                        start(node(build), SAYS, "wait", "writes"), List.of("-s", "--stack", "-e", "write"))
                .trace()
                .all("summary")
                .stream()
                .filter(row ->
                        Stack.of(row).isWhole() && Stack.of(row).functions().contains("uv_fs_write"))
                .collect(Collectors.groupingBy(
                        NodeStackTest::callersOf,
                        Collectors.summingLong(row -> row.get("count").asLong())));
        assertThat(counts.values()).containsExactly(10_000L, 10_000L, 10_000L);
        assertThat(counts.keySet())
                .map(callers -> callers.split(" ", 2)[0])
                .containsExactlyInAnyOrder("first", "first", "second");
    }

    @Test
    @Tag(Runner.THOROUGH)
    void anUnknownVersionHasItsNativeStackAndOneLine() throws Exception {
        Job job = dowse("--format", "json", MKDIR, "--", node("18"), "-e", "fs.mkdirSync('made')");
        assertThat(Stack.of(job.succeeds().trace().all("syscall")))
                .allMatch(stack -> stack.runtimeFunctions().isEmpty())
                .anyMatch(stack -> stack.outline().contains("node::fs::MKDir"));
        assertThat(job.err().lines().filter(line -> line.contains("V8 10.2"))).hasSize(1);
    }
}
