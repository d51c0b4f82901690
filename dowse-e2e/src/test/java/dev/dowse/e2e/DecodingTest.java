package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Syscalls read as their fixtures say they should; src/test/c/expect.h has the rules. */
class DecodingTest extends EndToEnd {
    @ParameterizedTest
    @ValueSource(strings = {"waiting", "processes"})
    void family(String name) throws Exception {
        Job job = dowse("-o", "trace.txt", fixture("family-" + name)).succeeds();
        List<String> trace = Job.read(folder.resolve("trace.txt"))
                .lines()
                .filter(line -> !line.contains(" write(fd: 1<"))
                .toList();
        List<String> expectations = job.out().lines().toList();
        assertThat(expectations).hasSizeGreaterThan(10);
        int from = 0;
        for (String expected : expectations) {
            Predicate<String> matches = Pattern.compile(
                            Pattern.quote(expected.replaceFirst("^!", "")).replace("*", "\\E.*\\Q") + "$")
                    .asPredicate();
            int found = IntStream.range(expected.startsWith("!") ? 0 : from, trace.size())
                    .filter(i -> matches.test(trace.get(i))
                            || matches.test(trace.get(i).replace(Job.CONTINUED, "")))
                    .findFirst()
                    .orElse(-1);
            String call = expected.replaceAll("^[^a-z]*|[( ].*", "");
            assertThat(found >= 0)
                    .as(() -> expected + "\namong:\n"
                            + String.join(
                                    "\n",
                                    trace.stream()
                                            .filter(l -> l.contains(call))
                                            .toList()
                                            .reversed()))
                    .isEqualTo(!expected.startsWith("!"));
            from = Math.max(from, found + 1);
        }
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void theHardCases() throws Exception {
        family("hard");
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void theKernelsOwnStructuresForFilesAndSockets() throws Exception {
        family("files");
        family("sockets");
    }

    @Test
    void jsonMarksWhatIsCutBinaryOrUnavailable() throws Exception {
        Trace trace = trace(fixture("family-hard")).whole();
        assertThat(trace.all("syscall", "access"))
                .anyMatch(
                        call -> call.at("/args/filename/@unavailable").asText().equals("bad address: 0x1")
                                && call.get("errno").asText().equals("EFAULT")
                                && call.get("ret").asInt() == -1);
        assertThat(trace.all("syscall", "write"))
                .anyMatch(call -> call.at("/args/buf/@cut").asText().length() == 32)
                .anyMatch(call -> call.at("/args/buf/@hex").asText().equals("c3a9ffc29b07")
                        && call.get("descriptors")
                                .get(call.at("/args/fd").asText())
                                .asText()
                                .equals("/dev/null"));
    }

    @Test
    void aCallThatWasAlreadyBlockedWithADescriptorFromBefore() throws Exception {
        start("mkfifo", "fifo").succeeds();
        Job target = start("sh", "-c", "exec 7>log; exec /bin/sh -c 'read line <fifo; echo $line >&7'");
        target.until("opening", () -> target.proc("wchan").matches("wait_for_partner|fifo_open"));
        Job tracer = dowse("-p", target.pid()).tracing();
        tracer.until(
                "pending", () -> tracer.err().contains("openat(dfd: CWD, filename: \"fifo\", flags: O_RDONLY) ..."));
        Files.writeString(folder.resolve("fifo"), "hi\n");
        assertThat(tracer.succeeds().err())
                .contains("(         ): sh/" + target.pid() + " ... [continued]: openat(dfd: CWD, filename: \"fifo\"")
                .contains("write(fd: 1<" + folder + "/log>, buf: \"hi\\n\", count: 3) = 3");
    }

    @Test
    @Tag(Runner.EVERY_KERNEL)
    void faultsHaveTheirAddressMappingAndFunction() throws Exception {
        Job job =
                dowse("-o", "trace.json", "-e", "fault:all", fixture("faults")).succeeds();
        List<String> addresses = job.out().lines().toList();
        List<JsonNode> faults =
                Trace.of(Job.read(folder.resolve("trace.json"))).whole().all("fault");
        assertThat(faults)
                .filteredOn(fault -> fault.path("function").asText().equals("touch"))
                .allMatch(fault -> fault.get("mapping").asText().equals("[anon]")
                        && fault.get("name").asText().equals("minor"))
                .extracting(fault -> fault.get("address").asText())
                .isEqualTo(addresses.subList(0, 3));
        boolean inMemory = Files.getFileStore(folder).type().equals("tmpfs");
        assertThat(faults)
                .filteredOn(fault -> fault.path("function").asText().equals("look"))
                .singleElement()
                .satisfies(fault -> {
                    assertThat(fault.get("address").asText()).isEqualTo(addresses.get(3));
                    assertThat(fault.get("mapping").asText()).isEqualTo(folder + "/cold");
                    assertThat(fault.get("offset").asInt()).isEqualTo(8192);
                    assertThat(fault.get("name").asText()).isEqualTo(inMemory ? "minor" : "major");
                });
    }
}
