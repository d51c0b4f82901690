package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.Builds;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Marker;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A stack is gdb's backtrace at the same point. */
class BacktraceTest extends EndToEnd {
    private static final Pattern INSTRUCTION = Pattern.compile("(?m)^ *(\\p{XDigit}+):\t");

    private final List<String> differences = new ArrayList<>();

    /** Where gdb is to stop, by the name of a syscall or of the one value that dowse's probe there has. */
    private final Map<String, String> stops = new LinkedHashMap<>();

    private final List<String> probes = new ArrayList<>();
    private final Map<String, List<Stack>> backtraces = new HashMap<>();

    @AfterEach
    void reportEveryDifference() {
        assertThat(differences).isEmpty();
    }

    private static String build(String variant) {
        return fixture("stacks/" + variant + "/prog");
    }

    private void stopAt(String name, String place, String gdbPlace) {
        stops.put(name, gdbPlace);
        probes.add("uprobe:P:" + place + "(" + name + "=1)");
    }

    private void stopAtSyscall(String name) {
        stops.put(name, "syscall " + name);
        probes.add(name);
    }

    private void stopAtEveryInstruction(String program, String function) throws IOException {
        String code = start("objdump", "--no-show-raw-insn", "--disassemble=" + function, program)
                .succeeds()
                .out();
        // objdump goes on to the end of the PLT, and a stub has three instructions.
        List<Long> addresses = INSTRUCTION
                .matcher(code)
                .results()
                .limit(function.endsWith("@plt") ? 3 : Long.MAX_VALUE)
                .map(found -> Long.parseLong(found.group(1), 16))
                .toList();
        assertThat(addresses).hasSizeGreaterThan(1);
        for (long address : addresses) {
            long offset = address - addresses.getFirst();
            stopAt("at" + offset, "0x" + Long.toHexString(address), "*((char *) &'" + function + "' + " + offset + ")");
        }
    }

    private void runGdb(String program, String... arguments) throws IOException {
        String variables = "python stops, arguments = " + Trace.json(stops) + ", " + Trace.json(arguments);
        Job gdb = start(GDB, "-ex", variables, "-x", fixture("backtraces.py"), program)
                .succeeds();
        assertThat(gdb.out()).as(gdb.err()).contains("exited normally");
        gdb.out()
                .lines()
                .filter(line -> line.startsWith("stack "))
                .map(line -> Trace.parse(line.substring("stack ".length())))
                .forEach(hit -> backtraces
                        .computeIfAbsent(hit.get("stop").asText(), _ -> new ArrayList<>())
                        .add(Stack.of(hit)));
        assertThat(backtraces.keySet()).as(gdb.err()).containsExactlyInAnyOrderElementsOf(stops.keySet());
    }

    private Trace runDowse(String program, List<?> options, String... arguments) throws IOException {
        return trace(
                        "--stack",
                        events(program, probes.toArray(String[]::new)),
                        options,
                        "--",
                        program,
                        List.of(arguments))
                .whole();
    }

    private List<Stack> stacksAt(Trace trace, String stop) {
        return Stack.of(stops.get(stop).startsWith("syscall ") ? trace.all("syscall", stop) : trace.having(stop));
    }

    private void compareEveryStop(Trace trace) {
        stops.keySet().forEach(stop -> compare(stop, stacksAt(trace, stop), backtraces.get(stop), 0));
    }

    /** The frames before {@code from} only have to be there. */
    private void compare(String what, List<Stack> stacks, List<Stack> expected, int from) {
        assertThat(stacks).as(what).hasSameSizeAs(expected);
        for (int i = 0; i < stacks.size(); i++) {
            Stack truth = expected.get(i);
            String found = describe(stacks.get(i), truth, from) + stacks.get(i).cut();
            if (!found.equals(describe(truth, truth, from))) {
                differences.add("%s, stack %d:%n  dowse: %s%n  gdb:   %s"
                        .formatted(what, i, found, describe(truth, truth, from)));
            }
        }
    }

    /** Says of each frame what gdb knows of it. Only an address's place in its page is the same in both runs. */
    private static String describe(Stack stack, Stack truth, int from) {
        return String.join(
                " < ",
                IntStream.range(from, stack.frames().size())
                        .mapToObj(i -> {
                            JsonNode frame = stack.frames().get(i);
                            JsonNode known =
                                    i < truth.frames().size() ? truth.frames().get(i) : frame;
                            return placeInPage(frame)
                                    + (known.has("function")
                                            ? " " + frame.path("function").asText()
                                            : "")
                                    + (known.has("line")
                                            ? " " + frame.path("file").asText().replaceAll(".*/", "") + ":"
                                                    + frame.path("line")
                                            : "")
                                    + (frame.path("inlined").asBoolean() ? " inlined" : "");
                        })
                        .toList());
    }

    private static String placeInPage(JsonNode frame) {
        String address = frame.get("address").asText();
        return address.substring(address.length() - 3);
    }

    private static List<String> placesInPage(Stack stack) {
        return stack.frames().stream()
                .filter(frame -> !frame.path("inlined").asBoolean())
                .map(BacktraceTest::placeInPage)
                .toList();
    }

    @ParameterizedTest
    @Builds(
            usual = {"gcc-O2", "clang-O2-endbr", "debug-frame", "no-tables-fp"},
            thorough = {"gcc-O0", "gcc-O0-no-fp", "gcc-O2-fp-endbr", "clang-O0", "clang-O2-fp", "static", "segments"})
    void atEveryInstructionAndEveryKindOfEvent(String variant) throws Exception {
        String withTables = build(variant.replace("no-tables", "debug-frame"));
        stopAtEveryInstruction(withTables, "stepped");
        stopAtSyscall("getppid");
        String line = Marker.named("stepped", "stacks.c").place();
        stopAt("line", line, line);
        runGdb(withTables, "chain");
        Trace trace = runDowse(
                build(variant),
                events(build(variant), "uprobe:P:stepped(entry=1)", "uretprobe:P:stepped", "call:P:stepped"),
                "chain");
        compareEveryStop(trace);
        compareCalls(trace.having("entry"));
        compareCalls(trace.all("return"));
        compareCalls(trace.all("call"));
    }

    private void compareCalls(List<JsonNode> events) {
        compare("a call of stepped", Stack.of(events), backtraces.get("at0"), 1);
        assertThat(Stack.of(events))
                .allMatch(stack -> stack.functions().getFirst().equals("stepped"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"safe", "trampoline"})
    void whereTheReturnDecidesWhetherThereIsAnEvent(String returns) throws Exception {
        String program = build("gcc-O2");
        stopAtEveryInstruction(program, "stepped");
        runGdb(program, "chain");
        Trace trace = runDowse(
                program,
                List.of(
                        "--returns",
                        returns,
                        "--duration",
                        "0.000001",
                        events(
                                program,
                                "uretprobe:P:stepped",
                                "call:P:stepped(any=n)",
                                "call:P:stepped(kept=n) if ret > 0",
                                "call:P:stepped(dropped=n) if ret < 0")),
                "chain");
        compareEveryStop(trace);
        compareCalls(trace.all("return"));
        compareCalls(trace.having("any"));
        compareCalls(trace.having("kept"));
        assertThat(trace.having("dropped")).isEmpty();
    }

    @Test
    void throughSignalsThreadsFibersThePltAndTheVdso() throws Exception {
        String program = build("gcc-O2");
        String[] scenes = {"same_stack", "alternate_stack", "thread", "fiber", "vdso", "fault"};
        stopAtEveryInstruction(program, "getppid@plt");
        stopAtSyscall("getppid");
        stopAtSyscall("clock_gettime");
        stops.put("touch", "*touch");
        runGdb(program, scenes);
        stops.remove("touch");
        Trace trace = runDowse(program, List.of("-e", "fault:all"), scenes);
        compareEveryStop(trace);
        List<Stack> faults = Stack.of(trace.all("fault"));
        compare(
                "a fault",
                faults.stream()
                        .filter(stack -> stack.functions().contains("touch"))
                        .toList(),
                backtraces.get("touch"),
                0);
        // These include the faults of the dynamic loader, from its first instruction on. The table of the code that
        // ends a fiber is wrong.
        assertThat(faults)
                .filteredOn(stack -> !stack.functions().equals(List.of("__start_context")))
                .filteredOn(stack -> !stack.cut().isEmpty())
                .isEmpty();
        assertThat(stacksAt(trace, "clock_gettime")
                        .getFirst()
                        .frames()
                        .getFirst()
                        .path("object")
                        .asText())
                .isEqualTo("[vdso]");
    }

    @Test
    void aStrippedProgramHasOffsetsForNames() throws Exception {
        stopAtEveryInstruction(build("gcc-O2"), "stepped");
        stopAtSyscall("getppid");
        runGdb(build("gcc-O2"), "chain");
        Trace trace = runDowse(build("stripped"), List.of(), "chain");
        for (String stop : stops.keySet()) {
            List<Stack> stacks = stacksAt(trace, stop);
            assertThat(stacks.stream().map(BacktraceTest::placesInPage).toList())
                    .isEqualTo(backtraces.get(stop).stream()
                            .map(BacktraceTest::placesInPage)
                            .toList());
            assertThat(stacks)
                    .allMatch(stack -> stack.cut().isEmpty())
                    .flatMap(Stack::frames)
                    .filteredOn(frame -> frame.get("object").asText().endsWith("prog"))
                    .isNotEmpty()
                    .allMatch(frame ->
                            frame.get("function").asText().matches("prog\\+0x\\p{XDigit}*" + placeInPage(frame)));
        }
    }

    @Test
    void withNeitherTablesNorFramePointersNoFrameIsInvented() throws Exception {
        stopAtEveryInstruction(build("debug-frame"), "stepped");
        stopAtSyscall("getppid");
        runGdb(build("debug-frame"), "chain");
        Trace trace = runDowse(build("no-tables"), List.of(), "chain");
        for (String stop : stops.keySet()) {
            List<Stack> stacks = stacksAt(trace, stop);
            assertThat(stacks).hasSameSizeAs(backtraces.get(stop));
            for (int i = 0; i < stacks.size(); i++) {
                List<String> found = placesInPage(stacks.get(i));
                List<String> truth = placesInPage(backtraces.get(stop).get(i));
                assertThat(truth).as(stacks.get(i).outline()).startsWith(found.toArray(String[]::new));
                assertThat(stacks.get(i).cut().isEmpty()).isEqualTo(found.equals(truth));
            }
        }
    }

    @ParameterizedTest
    @CsvSource({
        "names-g++, names.cc, get",
        "names-clang++, names.cc, get",
        "mycrate, mycrate.rs, add",
        "goroutines, goroutines.go, get"
    })
    void inOtherLanguages(String name, String source, String marker) throws Exception {
        String line = Marker.named(marker, source).place();
        stopAt("line", line, line);
        runGdb(fixture(name));
        // Goroutines run in any order.
        Stack truth = backtraces.get("line").getFirst();
        assertThat(stacksAt(runDowse(fixture(name), List.of()), "line").stream()
                        .map(stack -> describe(stack, truth, 0) + stack.cut())
                        .distinct())
                .containsExactlyInAnyOrderElementsOf(backtraces.get("line").stream()
                        .map(stack -> describe(stack, truth, 0))
                        .distinct()
                        .toList());
    }
}
