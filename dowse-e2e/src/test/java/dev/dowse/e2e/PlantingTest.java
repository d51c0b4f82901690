package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Stack;
import dev.dowse.e2e.support.Trace;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a target puts in dowse's way. More is in cases/care.txt. */
class PlantingTest extends EndToEnd {
    @ParameterizedTest
    @CsvSource({"own, secret", "fifo, [jit]+0x", "link, [jit]+0x", "second-name, [jit]+0x", "stranger, [jit]+0x"})
    void onlyAProcesssOwnRegularFileIsItsPerfMap(String planted, String name) throws Exception {
        Job tracer = dowse("-o", "trace.json", "--stack", "-e", "getppid", fixture("planter"), planted)
                .ready(1);
        Path file = folder.resolve("trace.json");
        tracer.until("wrote the stack", () -> Job.read(file).contains("[jit]"))
                .go()
                .succeeds();
        assertThat(Stack.of(Trace.of(Job.read(file)).all("syscall").getFirst()).outline())
                .startsWith(name);
    }

    @ParameterizedTest
    @CsvSource({"own, secret", "stranger, [jit]+0x"})
    void alsoIfItHasEndedBeforeDowseLearnsOfIt(String planted, String name) throws Exception {
        String script = """
                echo ready; read _; mkfifo keys
                $0 $1 <keys >said & exec 3>keys
                until [ -s said ]; do sleep 0.05; done
                kill $!; wait $! || echo $! >pid
                """;
        Job target = start("sh", "-c", script, fixture("planter"), planted).ready(1);
        Job tracer =
                attach("-f", "-p", target.pid(), "--stack", "-e", "getppid").signal("STOP");
        target.go().succeeds();
        try {
            assertThat(Stack.of(tracer.signal("CONT")
                                    .succeeds()
                                    .trace()
                                    .all("syscall")
                                    .getFirst())
                            .outline())
                    .startsWith(name);
        } finally {
            Files.delete(Path.of("/tmp/perf-" + Job.read(folder.resolve("pid")).strip() + ".map"));
        }
    }

    /** The program's path and name, its function and source file, and what it opens all have the same odd text. */
    @Test
    void itsTextStaysTextInEveryFormat() throws Exception {
        String odd = "\033[2J\r\u009b\177\";\\";
        Path source = Files.writeString(folder.resolve("s" + odd + ".c"), """
                #include <fcntl.h>
                int function(char *path) { return open(path, O_RDONLY) + 1; }
                int main(int argc, char **argv) { return function(argv[1]); }
                """);
        Path program = folder.resolve("p\n" + odd);
        start("clang", "-g", source, "-o", "plain").succeeds();
        start("objcopy", "--redefine-sym", "function=f\n" + odd, "plain", program)
                .succeeds();
        Files.createSymbolicLink(folder.resolve("link"), program);
        List<Object> work =
                List.of("--stack", "-e", "openat,execve,fault:all,call:./link:*", "--", program, "x\n" + odd);
        start(DOWSE, "record", "-o", "recorded", work).succeeds();
        String script =
                "uprobe:./link:f* { printf(\"%s %s\\n\", comm, str(arg0)); @[str(arg0), func, str(func, 9), probe, ustack] = count(); }";
        String command = "'" + program + "' '" + odd + "'";
        List<Job> readable = List.of(
                dowse(work),
                dowse("--tree", "--graph", "-S", "--by", "tid", work),
                start(DOWSE, "list", "./link"),
                start(DOWSE, "report", "recorded"),
                start(DOWSE, "report", "--format", "json", "recorded"),
                start(DOWSE, "report", "--format", "folded", "recorded"),
                start(DOWSE, "script", "-e", script, "-c", command),
                start(DOWSE, "script", "--format", "json", "-e", script, "-c", command),
                start(DOWSE, "profile", "--", "sh", "-c", "for i in $(seq 200); do " + command + "; done"));
        for (Job job : readable) {
            assertThat(job.succeeds().out() + job.err()).contains("[2J").doesNotContainPattern("[\\p{Cc}&&[^\\n\\t]]");
        }
        assertThat(readable.get(4).trace().all("syscall"))
                .anyMatch(call -> call.at("/args/filename").asText().equals("x\n" + odd));
        assertThat(readable.get(5).out().lines())
                .allMatch(line -> line.matches("(p|dowse).* \\d+"))
                .noneMatch(line -> line.contains("\";"));
        assertThat(start("babeltrace2", "recorded").succeeds().err()).isEmpty();
    }
}
