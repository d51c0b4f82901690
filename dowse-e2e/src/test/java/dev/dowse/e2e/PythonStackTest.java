package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Profile;
import dev.dowse.e2e.support.Run;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Said;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;

/** Python's frames, beside what the interpreter says of them. Debian's Python is static and stripped. */
class PythonStackTest extends EndToEnd {
    private static final String SAYS = fixture("python/says.py");
    private static final String DEBIAN = "/usr/bin/python3";
    private static final List<String> MKDIR = List.of("--stack", "-e", "mkdir");

    /** The command for a build: Debian's, or a version from conda-forge, either perhaps run from its library. */
    private List<String> python(String build) throws IOException {
        String version = build.replace("-library", "");
        Path home = Said.RUNTIMES.resolve("python" + version);
        if (!build.endsWith("-library")) {
            return List.of(version.equals("debian") ? DEBIAN : home + "/bin/python" + version);
        }
        environment.put("PYTHONHOME", version.equals("debian") ? "/usr" : home.toString());
        // gdb brings Debian's library.
        String library = version.equals("debian")
                ? "lib" + Path.of(DEBIAN).toRealPath().getFileName()
                : home + "/lib/libpython" + version;
        return List.of(fixture("embedder"), library + ".so.1.0");
    }

    private List<Said> play(List<String> options, Object... command) throws IOException {
        Job job = dowse("-o", "trace.json", options, "--", List.of(command)).succeeds();
        return Said.of(job.out(), Trace.of(Job.read(folder.resolve("trace.json"))));
    }

    @ParameterizedTest
    @Tag(Runner.EVERY_KERNEL)
    @Builds(
            usual = {"debian", "debian-library"},
            thorough = {"3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.9-library", "3.14-library"})
    void eachStackIsAsPythonSays(String build) throws Exception {
        List<String> scenes = List.of(
                "calls", "generators", "coroutines", "threads", "deep", "freed", "imported", "extension", "forked");
        List<Said> all = play(MKDIR, python(build), SAYS, scenes);
        all.forEach(Said::isRight);
        assertThat(all.stream().map(said -> said.taken().outline()))
                .noneMatch(outline -> outline.contains("_PyEval"))
                .filteredOn(outline -> outline.contains("called_back"))
                .hasSize(3)
                .allMatch(outline -> outline.matches("say \\S*called_back .*call_back .*extension <module> .*"));
    }

    @ParameterizedTest
    @Builds(
            usual = "debian",
            thorough = {"3.9", "3.10", "3.12", "3.14"})
    void nativeKeepsTheEvaluatorBehindEachOfItsFrames(String build) throws Exception {
        List<Said> all = play(List.of("--native", "-e", "mkdir"), python(build), SAYS, "extension");
        all.forEach(Said::isRight);
        String evaluator = "(\\S+ )*?_PyEval_EvalFrameDefault .*";
        assertThat(all.getLast().taken().outline())
                .matches(".*say .*called_back " + evaluator + "call_back .*extension .*<module> " + evaluator);
    }

    @ParameterizedTest
    @Tag(Runner.EVERY_KERNEL)
    @Builds(
            usual = "debian",
            thorough = {"3.9", "3.10", "3.12", "3.13", "3.14", "3.12-library"})
    void threadsThatWereAlreadyBlockedHaveTheirFrames(String build) throws Exception {
        Job python = start(python(build), SAYS, "stuck").ready(1);
        Profile profile = Profile.of(
                profile("-p", python.pid(), "--time", "200ms").succeeds().out());
        assertThat(Stack.of(profile.blocked().rows()))
                .allMatch(Stack::isWhole)
                .map(Stack::outline)
                .anyMatch(outline -> outline.matches("wait stuck <module> .*"))
                .anyMatch(outline -> outline.matches("\\S*take \\S*run \\S*_bootstrap_inner \\S*_bootstrap"));
    }

    @ParameterizedTest
    @Builds(
            usual = "debian",
            thorough = {"3.9", "3.10", "3.12", "3.13", "3.14"})
    void samplesHaveOnlyCallsThatTheProgramMakes(String build) throws Exception {
        Job python = start(python(build), SAYS, "wait", "spin", "wait").ready(1);
        Job tracer =
                profile("-p", python.pid(), "--on-cpu", "--frequency", 2000).tracing();
        python.go().ready(2);
        Profile samples = Profile.of(tracer.signal("INT").ended().out())
                .where(row -> row.get("count").asInt() > 0);
        Profile whole = samples.where(row -> Stack.of(row).isWhole());
        assertThat(whole.count()).isGreaterThan(samples.count() * 97 / 100).isGreaterThan(100);
        assertThat(Stack.of(whole.rows()))
                .map(stack -> String.join(" ", stack.runtimeFunctions()))
                .allMatch(calls -> calls.matches("(((((\\S*<genexpr> )?leaf )?branch )?spin |.*wait ))?<module>"))
                .anyMatch(calls -> calls.contains("<genexpr>"));
    }

    /** Here dowse reads nothing until the process is long gone. */
    @Test
    void namesOutliveTheProcessAndItsContainer() throws Exception {
        String command = "echo ready; read _; exec unshare --pid --fork --mount-proc \"$@\"";
        Job shell = start("sh", "-c", command, "sh", DEBIAN, SAYS, "freed").ready(1);
        Job tracer = attach("-p", shell.pid(), "-f", MKDIR).signal("STOP");
        tracer.until("stopped", () -> tracer.proc("status").contains("State:\tT"));
        shell.go().succeeds();
        Said.of(shell.out(), tracer.signal("CONT").succeeds().trace()).forEach(Said::isRight);
    }

    @ParameterizedTest
    @Builds(
            usual = "debian",
            thorough = {"3.9", "3.14"})
    void aDamagedFrameIsMarked(String build) throws Exception {
        List<Stack> stacks = Stack.of(
                trace(MKDIR, "--", python(build), SAYS, "damaged").whole().all("syscall"));
        assertThat(stacks).hasSize(14).flatMap(Stack::runtimeFunctions).containsOnly("damaged", "<module>");
        assertThat(stacks).anyMatch(stack -> stack.outline().contains("deeper than can be walked"));
    }

    @Test
    void namesOutliveTheInterpretersFile() throws Exception {
        start("cp", Path.of(DEBIAN).toRealPath(), ".").succeeds();
        environment.put("PYTHONHOME", "/usr");
        Job shell = start("sh", "-c", "echo ready; read _; ./python3.* $0 generators; rm python3.*", SAYS)
                .ready(1);
        Job tracer = attach("-p", shell.pid(), "-f", MKDIR).signal("STOP");
        tracer.until("stopped", () -> tracer.proc("status").contains("State:\tT"));
        shell.go().succeeds();
        assertThat(Said.of(shell.out(), tracer.signal("CONT").succeeds().trace()))
                .allMatch(said -> said.found().equals(said.frames()));
    }

    @Test
    @Tag(Runner.MACHINE_WIDE)
    void aProfileOfTheMachineHasThemForThreadsThatNeverRun() throws Exception {
        Job python = start(DEBIAN, SAYS, "stuck").ready(1);
        Trace trace = profile("-a", "--off-cpu", "--time", "1s").succeeds().trace();
        assertThat(trace.all("profile"))
                .filteredOn(row -> row.get("pid").asInt() == python.pid())
                .anyMatch(row -> Stack.of(row).outline().startsWith("wait stuck <module>"));
    }

    @Test
    void aCopyWithAnyNameIsKnownByWhatItExports() throws Exception {
        start("cp", DEBIAN, "service").succeeds();
        environment.put("PYTHONHOME", "/usr");
        Run run = attached(start("./service", SAYS, "wait", "calls"), MKDIR);
        Said.of(run.output(), run.trace()).forEach(Said::isRight);
    }

    @Test
    void aScriptCountsByPythonsFunctions() throws Exception {
        String script = "tracepoint:syscalls:sys_enter_mkdir { @[ustack(3)] = count(); }";
        assertThat(start(DOWSE, "script", "-e", script, "-c", DEBIAN + " " + SAYS + " calls")
                        .succeeds()
                        .out())
                .containsPattern("say \\(says.py:\\d+\\)\n.*first.*\n]: 50")
                .containsPattern("say.*\n.*second.*\n]: 50");
    }

    @Test
    void probesAndRecordingsHaveThemToo() throws Exception {
        List<String> probe = List.of("--stack", "-e", "call:libc:mkdir");
        start(DOWSE, "record", "-o", "recorded", probe, "--", DEBIAN, SAYS, "generators")
                .succeeds();
        Trace trace = start(DOWSE, "report", "--format", "json", "recorded")
                .succeeds()
                .trace();
        assertThat(Stack.of(trace.all("call")).getLast().runtimeFunctions())
                .containsExactly("say", "generators.<locals>.outer", "generators", "<module>");
    }

    @ParameterizedTest
    @Tag(Runner.THOROUGH)
    @Builds(
            usual = {"3.8", "3.14t"},
            thorough = {})
    void anUnknownVersionHasItsNativeStackAndOneLine(String build) throws Exception {
        Job job = dowse("--format", "json", MKDIR, "--", python(build), "-c", "import os; os.mkdir('made')");
        assertThat(Stack.of(job.succeeds().trace().all("syscall")))
                .allMatch(stack -> stack.isWhole() && stack.runtimeFunctions().isEmpty())
                .anyMatch(stack -> stack.outline().contains("_PyEval_EvalFrameDefault"));
        assertThat(job.err().lines().filter(line -> line.contains("no Python frames")))
                .hasSize(1);
    }
}
