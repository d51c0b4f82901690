package dev.dowse.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Trace;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Finding files and places. */
class ProbeTest extends EndToEnd {
    private long addressOf(String function, String program) throws IOException {
        return start("nm", program)
                .succeeds()
                .out()
                .lines()
                .filter(line -> line.endsWith(" " + function))
                .mapToLong(line -> Long.parseLong(line.substring(0, 16), 16))
                .findFirst()
                .orElseThrow();
    }

    @ParameterizedTest
    @ValueSource(strings = {"workers", "workers-no-pie", "workers-static"})
    void bySymbolGlobAddressAndOffset(String name) throws Exception {
        String program = fixture(name);
        long address = addressOf("work", program);
        Matcher offset = Pattern.compile("<work> \\(File Offset: (0x\\w+)\\)")
                .matcher(start("objdump", "-F", "--disassemble=work", program)
                        .succeeds()
                        .out());
        assertThat(offset.find()).isTrue();
        String probes = String.join(
                ",",
                "call:P:work(a=arg0)",
                "call:P:w?r[j-l]*(b=arg0)",
                "call:P:0x" + Long.toHexString(address) + "(c=arg0)",
                "call:P:+" + offset.group(1) + "(d=arg0)");

        Trace trace = trace("-e", probes.replace(":P:", ":" + program + ":"), program, "once", 3)
                .whole();
        assertThat(trace.all("call"))
                .allMatch(call -> call.get("name").asText().equals("work")
                        && call.get("object").asText().equals(program))
                .extracting(call -> call.get("args").fieldNames().next() + call.get("ret"))
                .containsExactlyInAnyOrder("a1", "a3", "a5", "b1", "b3", "b5", "c1", "c3", "c5", "d1", "d3", "d5");
    }

    @Test
    void aFunctionThatHasMovedToLibcIsFoundUnderItsFormerLibrary() throws Exception {
        Trace trace = trace("-e", "call:libpthread:pthread_create", fixture("workers"), "threads", 1);
        assertThat(trace.whole().all("call", "pthread_create")).hasSize(4);
        assertThat(trace.all("notice")).isEmpty();
    }

    @Test
    void byAddressInAStrippedProgram() throws Exception {
        String address = "0x" + Long.toHexString(addressOf("work", fixture("workers")));
        Trace trace = trace("-e", "call:workers-stripped:" + address, fixture("workers-stripped"), "once", 4);
        assertThat(trace.all("call", address)).hasSize(4);
    }

    @Test
    void onAPathOfNearlyPathMax() throws Exception {
        Path deep = folder;
        while (deep.toString().length() < 3950) {
            deep = deep.resolve("é" + "d".repeat(10) + " x".repeat(45));
        }
        // Java counts characters, and the kernel bytes.
        Path program = Files.createDirectories(deep.getParent()).resolve("program");
        Files.copy(Path.of(fixture("workers")), program, StandardCopyOption.COPY_ATTRIBUTES);
        assertThat(program.toString().getBytes(UTF_8).length).isBetween(3850, 4095);
        for (String disabled : List.of("", "uprobe_multi")) {
            environment.put("DOWSE_DISABLE", disabled);
            assertThat(trace("-e", "call:\"" + program + "\":work", program, "once", 4)
                            .all("call"))
                    .hasSize(4);
        }
    }

    @Test
    void aShortNameIsTheLibraryThatTheCommandWillLoad() throws Exception {
        Object[] arguments = {"-e", "call:libtwice:twice", fixture("library-user")};
        assertThat(results(trace(arguments))).containsExactly(2, 4, 6);
        environment.put("LD_LIBRARY_PATH", fixture("times3"));
        assertThat(results(trace(arguments))).containsExactly(3, 6, 9);
    }

    @Test
    void aShortNameIsTheLibraryThatAProcessMapsEvenOnceReplaced() throws Exception {
        Path library = Files.copy(Path.of(fixture("times3/libtwice.so.1")), folder.resolve("libtwice.so.1"));
        Job target = start("env", "LD_LIBRARY_PATH=" + folder, fixture("library-user"), "wait")
                .ready(1);
        Files.copy(Path.of(fixture("times2/libtwice.so.1")), library, StandardCopyOption.REPLACE_EXISTING);
        Job tracer = attach("-p", target.pid(), "-e", "call:libtwice:twice");
        target.go();
        assertThat(results(tracer.succeeds().trace())).containsExactly(3, 6, 9);
    }

    private static List<Integer> results(Trace trace) {
        return trace.whole().all("call").stream()
                .map(call -> call.get("ret").asInt())
                .toList();
    }

    @Test
    void aCallThatStaysOpenIsAnnouncedBeforeItEnds() throws Exception {
        Job target = start(fixture("workers"), "threads", 1, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "-e", "call:workers:run_twice");
        target.go().ready(2);
        tracer.until("two pending", () -> tracer.out().split("\"pending\"", -1).length == 3);
        target.go();
        Trace trace = tracer.succeeds().trace().whole();
        assertThat(trace.all("call"))
                .hasSize(2)
                .allMatch(call -> call.get("duration_ns").asLong() >= 100_000_000);
    }
}
