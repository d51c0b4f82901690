package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Frames are named by the code that was at their addresses when the event happened. */
class StackNamesTest extends EndToEnd {
    private static final String PROGRAM = fixture("stacks/gcc-O2/prog");
    private static final String OTHER = fixture("stacks/clang-O0/prog");
    private static final List<String> OPTIONS = List.of("--stack", "-e", "getppid");
    private static final String IN_THREAD = "leaf in_thread";

    private static final String IN_JIT =
            "leaf \\[jit]\\+0x\\p{XDigit}+ int Middle.run\\(int, long\\) JS:\\*outer app.js:1:2 jit main _start";

    private static List<String> outlines(Trace trace) {
        return Stack.of(trace.whole().all("syscall")).stream()
                .map(Stack::outline)
                .toList();
    }

    @Test
    void shortLivedProcessesUnderAShell() throws Exception {
        String script = "for i in 1 2 3 4 5 6 7 8 9 10; do \"$0\" thread; \"$1\" thread; done";
        List<String> outlines = outlines(trace(OPTIONS, "--", "sh", "-c", script, PROGRAM, OTHER));
        // The shell calls getppid once itself.
        assertThat(outlines.subList(1, outlines.size())).isEqualTo(Collections.nCopies(20, IN_THREAD));
    }

    @Test
    void aLibraryAtTheAddressOfAnEarlierOne() throws Exception {
        String first = fixture("stacks/libfirst.so");
        Job tracer = dowse(
                        "-o",
                        "trace.json",
                        OPTIONS,
                        "--",
                        PROGRAM,
                        "plugin",
                        first,
                        "plugin",
                        fixture("stacks/libsecond.so"),
                        "plugin",
                        first)
                .succeeds();
        assertThat(tracer.out().lines().distinct())
                .as("the libraries' addresses")
                .hasSize(1);
        assertThat(outlines(Trace.of(Job.read(folder.resolve("trace.json")))))
                .containsExactly(
                        "first enter plugin main _start",
                        "second enter plugin main _start",
                        "first enter plugin main _start");
    }

    /** Where no syscall is traced, other hooks report the code. */
    @Test
    @Tag(Runner.EVERY_KERNEL)
    void codeIsFoundHoweverItIsMapped() throws Exception {
        findsCodeFor("call:libc:getppid", "call");
    }

    @Test
    void alsoByTheHooksForSyscalls() throws Exception {
        findsCodeFor("getppid", "syscall");
    }

    private void findsCodeFor(String event, String kind) throws Exception {
        List<String> scenes =
                List.of("plugin", fixture("stacks/libfirst.so"), "plugin", fixture("stacks/libsecond.so"), "wander");
        String generated = "leaf [jit] wander main _start";
        assertThat(Stack.of(trace("--stack", "-e", event, "--", PROGRAM, scenes)
                        .whole()
                        .all(kind)))
                .map(stack -> stack.outline().replaceAll("\\+0x\\w+", ""))
                .containsExactly(
                        "first enter plugin main _start",
                        "second enter plugin main _start",
                        generated,
                        generated,
                        generated,
                        generated);
    }

    /** There are more loads than the buffer for mappings takes, so that of the second library is never told. */
    @Test
    void norDoesItGetThatOnesNamesAfterAGap() throws Exception {
        start("cp", fixture("stacks/libfirst.so"), "a").succeeds();
        start("cp", fixture("stacks/libsecond.so"), "b").succeeds();
        List<List<String>> loads = Collections.nCopies(20_000, List.of("plugin", "./a"));
        Job target = start(PROGRAM, "waiting", loads, "plugin", "./b").ready(1);
        Job tracer =
                attach("-p", target.pid(), "--buffer-size", "256M", OPTIONS).signal("STOP");
        target.go().succeeds();
        Trace trace = tracer.signal("CONT").succeeds().trace();
        assertThat(trace.all("lost")).isNotEmpty();
        List<Stack> stacks = Stack.of(trace.all("syscall"));
        assertThat(stacks).hasSize(20_001);
        assertThat(stacks.getFirst().outline()).isEqualTo("first enter plugin main _start");
        assertThat(stacks.getLast().outline()).isEqualTo(" <cut: a change to the process's code was lost>");
    }

    @Test
    void aFileThatWasOutOfReachIsReadForALaterProcess() throws Exception {
        String script =
                "cp $0 prog; echo ready; read _; ./prog thread; mv prog away; echo ready; read _; mv away prog; ./prog thread";
        Job target = start("sh", "-ec", script, PROGRAM).ready(1);
        Job tracer = attach("-f", "-p", target.pid(), OPTIONS).signal("STOP");
        target.go().ready(2);
        tracer.signal("CONT").until("read the first stack", () -> tracer.out().contains("cannot be read"));
        target.go().succeeds();
        assertThat(outlines(tracer.succeeds().trace())).hasSize(2).endsWith(IN_THREAD);
    }

    @Test
    void acrossAnExecOfAProgramAtTheSameAddresses() throws Exception {
        Trace trace = trace(OPTIONS, "--", "setarch", "-R", PROGRAM, "thread", "exec", OTHER, "thread");
        assertThat(outlines(trace)).containsExactly(IN_THREAD, IN_THREAD);
        assertThat(Stack.of(trace.all("syscall")))
                .map(stack -> stack.frames().get(1).get("object").asText())
                .containsExactly(PROGRAM, OTHER);
    }

    @Test
    void aProgramThatWasReplacedAndALibraryThatWasDeleted() throws Exception {
        start("cp", PROGRAM, fixture("stacks/libfirst.so"), ".").succeeds();
        environment.put("LD_PRELOAD", folder + "/libfirst.so");
        Job target = start(folder.resolve("prog"), "waiting", "plugin", folder + "/libfirst.so")
                .ready(1);
        environment.clear();
        Files.delete(folder.resolve("libfirst.so"));
        Files.delete(folder.resolve("prog"));
        Files.copy(Path.of(OTHER), folder.resolve("prog"));
        assertThat(outlines(attached(target, OPTIONS).trace())).containsExactly("first enter plugin main _start");
    }

    @Test
    void aProgramThatIsOverwrittenDoesNotLendItsNamesToTheLast() throws Exception {
        start(
                        "objcopy",
                        "--strip-debug",
                        "--redefine-sym=leaf=other_leaf",
                        "--redefine-sym=in_thread=other_thread",
                        PROGRAM,
                        "renamed")
                .succeeds();
        String script = "for i in $(seq 15); do cp $0 prog; ./prog thread; cp renamed prog; ./prog thread; done";
        List<String> outlines = outlines(trace(OPTIONS, "--", "sh", "-c", script, PROGRAM));
        assertThat(outlines).hasSize(31);
        // The old contents may be gone before anyone can read them. The last are not.
        for (int run = 1; run <= 30; run++) {
            assertThat(outlines.get(run))
                    .matches((run % 2 == 1 ? IN_THREAD : "other_leaf other_thread")
                            + (run < 30 ? "|prog\\+0x\\p{XDigit}+ <cut: .*>" : ""));
        }
    }

    @Test
    void aPerfMapInBothNotations() throws Exception {
        Job tracer = dowse("-o", "trace.json", OPTIONS, "--", PROGRAM, "jit").succeeds();
        Files.delete(Path.of(tracer.out().strip().substring("map ".length())));
        Trace trace = Trace.of(Job.read(folder.resolve("trace.json")));
        assertThat(outlines(trace)).singleElement().asString().matches(IN_JIT);
        assertThat(Stack.of(trace.all("syscall").getFirst()).frames().subList(2, 5))
                .allMatch(frame -> frame.get("object").asText().equals("[jit]"));
    }

    @Test
    void aProgramAndItsPerfMapInAContainer() throws Exception {
        String container = """
                mkdir inside
                mount -t tmpfs tmpfs inside
                cp "$0" inside/contained
                mount --bind inside /tmp
                exec /tmp/contained jit waiting
                """;
        Job tracer = dowse(
                        "-o",
                        "trace.json",
                        OPTIONS,
                        "--",
                        "unshare",
                        "--mount",
                        "--pid",
                        "--fork",
                        "sh",
                        "-ec",
                        container,
                        PROGRAM)
                .ready(1);
        // A map that is gone before dowse has learned of the code cannot be read.
        Path file = folder.resolve("trace.json");
        tracer.until("wrote the stack", () -> Job.read(file).contains("[jit]"))
                .go()
                .succeeds();
        assertThat(tracer.out()).contains("map /tmp/perf-1.map");
        assertThat(outlines(Trace.of(Job.read(file))).getLast()).matches(IN_JIT);
    }
}
