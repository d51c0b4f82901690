package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Marker;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Stacks under return probes, their limits, and the forms in which they are written. */
class StackTest extends EndToEnd {
    private static final String PROGRAM = fixture("stacks/gcc-O2/prog");
    private static final String STRIPPED = fixture("stacks/stripped/prog");

    private static final List<?> TRAMPOLINES = List.of(
            "--returns",
            "trampoline",
            events(PROGRAM, "call:P:nest", "call:P:recurse", "call:P:relay", "uretprobe:P:finish", "call:P:leap"));

    /** relay jumps to finish, and so has no frame. */
    private static final List<String> NESTED = List.of(
            "leaf finish recurse recurse recurse nest main _start",
            "leaf nest main _start",
            "leaf finish recurse recurse nest main _start");

    private static List<String> outlines(List<JsonNode> events) {
        return Stack.of(events).stream().map(Stack::outline).toList();
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void pendingReturnProbesHideNothing() throws Exception {
        Trace trace = trace("--stack", "-e", "getppid", TRAMPOLINES, "--", PROGRAM, "nest")
                .whole();
        assertThat(outlines(trace.all("syscall"))).isEqualTo(NESTED);
        assertThat(outlines(trace.all("return", "finish")))
                .containsExactly(
                        "finish recurse recurse recurse nest main _start", "finish recurse recurse nest main _start");
        assertThat(outlines(trace.all("call", "relay")))
                .containsExactly(
                        "relay recurse recurse recurse nest main _start", "relay recurse recurse nest main _start");
        assertThat(outlines(trace.all("call", "recurse")))
                .containsExactlyElementsOf(IntStream.of(3, 2, 1, 2, 1)
                        .mapToObj(depth -> "recurse ".repeat(depth) + "nest main _start")
                        .toList());
    }

    @Test
    void norDoThoseOfAnotherTracer() throws Exception {
        Job target = start(PROGRAM, "waiting", "nest").ready(1);
        Job other = attach("-p", target.pid(), TRAMPOLINES);
        assertThat(outlines(attached(target, List.of("--stack", "-e", "getppid"))
                        .trace()
                        .all("syscall")))
                .isEqualTo(NESTED);
        assertThat(other.succeeds().trace().all("return", "finish")).hasSize(2);
    }

    @Test
    void aSyscallThatIsStillBlocked() throws Exception {
        Job tracer = dowse("--stack", "--format", "json", "-e", "read", "--", PROGRAM, "waiting")
                .ready(1);
        tracer.until(
                "pending", () -> tracer.out().lines().anyMatch(line -> line.matches(".*\"pending\".*\"fd\": ?0.*")));
        Trace trace = Trace.of(tracer.go().succeeds().out().replace("ready\n", ""));
        assertThat(Stack.of(trace.all("pending").getLast()).outline()).matches("(getchar )?waiting main _start");
        assertThat(Stack.of(trace.all("pending").getLast()))
                .isEqualTo(Stack.of(trace.all("syscall").getLast()));
    }

    @Test
    void aStackIsWholeOrSaysWhyNot() throws Exception {
        assertThat(outlines(trace("--stack", "-e", "getppid", "--", PROGRAM, "deep", "huge", "unknowable")
                        .all("syscall")))
                .containsExactly(
                        "leaf finish " + "recurse ".repeat(300) + "deep main _start",
                        "leaf huge <cut: the stack is larger than what is copied>",
                        "leaf unknowable <cut: no unwind table, and no frame pointer>");
    }

    @Test
    void textUpToMaxStack() throws Exception {
        String text = dowse("--stack", "--max-stack", 5, "-e", "getppid", "--", PROGRAM, "chain")
                .succeeds()
                .err();
        assertThat(text).containsPattern("""
                getppid\\(\\).*
                 {8}\\w*getppid .*\\(libc.so.6\\)
                 {8}leaf at stacks.c:\\d+ \\(prog\\)
                 {8}inner_inline at %s \\(inlined\\)
                 {8}outer_inline at stacks.c:\\d+ \\(inlined\\)
                 {8}inlining at stacks.c:\\d+ \\(prog\\)
                 {8}<cut: .*--max-stack.*>
                """.formatted(
                        Marker.named("inlined", "stacks.c").place()));
    }

    @Test
    void kernelFramesAreNotTheTracers() throws Exception {
        Trace trace =
                trace("--stack", "--kernel-stack", "-e", "getppid", "-e", "fault:all", "--", PROGRAM, "nest", "fault");
        assertThat(outlines(trace.all("syscall"))).isEqualTo(NESTED);
        List<JsonNode> faults = trace.all("fault").stream()
                .filter(fault -> fault.get("in_kernel").asBoolean())
                .toList();
        for (List<JsonNode> events : List.of(trace.all("syscall"), faults)) {
            assertThat(events)
                    .isNotEmpty()
                    .map(event -> Stack.of(event, "kernel_stack").functions())
                    .allSatisfy(functions -> assertThat(functions)
                            .contains("do_syscall_64")
                            .noneMatch(name -> name.matches(".*(bpf_|traceiter|perf_|0x).*")));
        }
    }

    /** The turns of each of the fixture's paths, outermost first, and how often it is taken. */
    private static List<String> paths() {
        return IntStream.range(0, 5000)
                .mapToObj(path -> String.join(
                                ";",
                                IntStream.range(0, 13)
                                        .mapToObj(bit -> (path >> bit & 1) == 0 ? "left" : "right")
                                        .toList())
                        + " " + (path % 3 + 1))
                .sorted()
                .toList();
    }

    private static String turns(List<String> functions) {
        return String.join(
                ";",
                functions.stream().filter(name -> name.matches("left|right")).toList());
    }

    @Test
    void aSummaryCountsEachOf5000Stacks() throws Exception {
        List<JsonNode> rows = trace("-s", "--stack", "-e", "getppid", "--", PROGRAM, "paths")
                .whole()
                .all("summary");
        assertThat(rows.stream()
                        .map(row -> turns(Stack.of(row).functions().reversed()) + " " + row.get("count"))
                        .sorted()
                        .toList())
                .isEqualTo(paths());
        assertThat(rows)
                .allMatch(row -> row.get("comm").asText().equals("prog")
                        && row.findValues("address").isEmpty());
    }

    @Test
    @Tag(Runner.THOROUGH)
    void soDoFoldedStacks() throws Exception {
        List<String> lines = dowse(
                        "-s", "--stack", "--format", "folded", events(PROGRAM, "call:P:leaf"), "--", PROGRAM, "paths")
                .succeeds()
                .out()
                .lines()
                .toList();
        assertThat(lines).allMatch(line -> line.matches("prog;_start;.*;main;paths;.*;leaf \\d"));
        assertThat(lines.stream()
                        .map(line -> turns(List.of(line.split(";"))) + line.substring(line.lastIndexOf(' ')))
                        .sorted()
                        .toList())
                .isEqualTo(paths());
    }

    @Test
    void whoCallsMallocForMoreThanAMegabyte() throws Exception {
        assertThat(dowse(
                                "-s",
                                "--stack",
                                "--format",
                                "folded",
                                "-e",
                                "call:libc:malloc if arg0 > 1048576",
                                "--",
                                PROGRAM,
                                "allocate")
                        .succeeds()
                        .out())
                .matches("prog;_start;.*;main;allocate;\\w*malloc 3\n");
    }

    @Test
    void aStrippedFunctionIsCountedAsOne() throws Exception {
        String symbols = start("nm", PROGRAM).succeeds().out();
        List<String> starts = List.of("stepped", "inlining", "leaf").stream()
                .map(name -> symbols.replaceAll("(?s).*\n0+(\\p{XDigit}+) T " + name + "\n.*", "prog+0x$1"))
                .toList();
        // stepped makes its call from two places.
        assertThat(dowse("-s", "--stack", "--format", "folded", "-e", "getppid", "--", STRIPPED, "chain")
                        .succeeds()
                        .out()
                        .lines())
                .singleElement()
                .asString()
                .contains(String.join(";", starts))
                .endsWith("getppid 2");
    }
}
