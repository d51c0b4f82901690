package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.JavaFixture;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Stack;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Java frames are named, or one line says how to have them. */
class JvmStackTest extends EndToEnd {
    private record Result(Stack stack, List<String> advice) {}

    private Job startJvm(String flag, String... arguments) throws IOException {
        return start(
                        System.getProperty("java.home") + "/bin/java",
                        flag,
                        "-Xbatch",
                        "-XX:TieredStopAtLevel=1",
                        "-XX:CompileCommand=quiet",
                        "-XX:CompileCommand=dontinline,*JavaFixture::*",
                        "-cp",
                        System.getProperty("java.class.path"),
                        JavaFixture.class.getName(),
                        List.of(arguments))
                .ready(1);
    }

    private Result traceJvm(String flag, String... options) throws IOException {
        Job jvm = startJvm(flag);
        try {
            Job tracer = attach("-p", jvm.pid(), "--stack", "-e", "mkdir", List.of(options));
            jvm.go().ready(2);
            tracer.until("wrote the stack", () -> tracer.out().contains("\"stack\""));
            assertThat(jvm.go().succeeds().out()).isEqualTo("ready\nready\n");
            return new Result(
                    Stack.of(tracer.succeeds().trace().whole().all("syscall").getFirst()),
                    tracer.err()
                            .lines()
                            .filter(line -> !line.matches("dowse: (tracing|1 event).*"))
                            .toList());
        } finally {
            Files.deleteIfExists(Path.of("/tmp/perf-" + jvm.pid() + ".map"));
        }
    }

    @Test
    void compiledMethodsAreNamed() throws Exception {
        Result result = traceJvm("-XX:+PreserveFramePointer", "--jvm");
        assertThat(result.stack().outline()).matches("Java_java_io_.*JavaFixture.inner.*JavaFixture.outer.*JavaMain.*");
        assertThat(result.stack().cut()).isEmpty();
        assertThat(result.advice()).isEmpty();
    }

    @Test
    void aProcessThatHasBecomeAnotherProgramIsNotSignalled() throws Exception {
        Job jvm = startJvm(
                "-XX:+PreserveFramePointer",
                "env",
                "--default-signal=QUIT",
                "sh",
                "-c",
                "trap 'echo quit' QUIT; echo ready; read line; :");
        Job tracer = attach("-p", jvm.pid(), "--stack", "-e", "mkdir", "--jvm").signal("STOP");
        // Its other threads run on until the first has taken the signal, and could ask the JVM in time.
        tracer.until("stopped", () -> tracer.proc("status").contains("State:\tT"));
        jvm.go().ready(2);
        tracer.signal("CONT").until("wrote the stack", () -> tracer.out().contains("\"stack\""));
        assertThat(jvm.go().succeeds().out()).isEqualTo("ready\nready\n");
        assertThat(tracer.succeeds().err()).contains("it is no JVM any more");
    }

    @Test
    void withoutTheOption() throws Exception {
        Result result = traceJvm("-XX:+PreserveFramePointer");
        assertThat(result.stack().outline()).contains("[jit]+0x", "JavaMain");
        assertThat(result.advice()).singleElement().asString().contains("--jvm");
    }

    @Test
    void withoutFramePointers() throws Exception {
        Result result = traceJvm("-XX:-PreserveFramePointer", "--jvm");
        assertThat(result.stack().cut()).contains("-XX:+PreserveFramePointer");
        assertThat(result.advice()).singleElement().asString().contains("-XX:+PreserveFramePointer");
    }
}
