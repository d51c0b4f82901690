package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Manual;
import dev.dowse.e2e.support.Runner;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The programs in examples/, built as a project of their own against the installed library, on the module path. */
@Tag(Runner.PACKAGED)
class ExamplesTest extends EndToEnd {
    private static final Path JDK = Path.of(System.getProperty("java.home"), "bin");
    private static final Path EXAMPLES = Manual.CHECKOUT.resolve("examples");

    private static List<Object> example(String name, Object... arguments) {
        return List.of(
                JDK.resolve("java"),
                "--enable-native-access=dev.dowse",
                "-p",
                EXAMPLES.resolve("target/modules"),
                "-m",
                "example/example." + name,
                List.of(arguments));
    }

    @Test
    void watch() throws Exception {
        String script = "input('ready\\n'); open('/etc/passwd').close(); bytearray(5_000_000)";
        Job python = start("/usr/bin/python3", "-c", script).ready(1);
        Job watch = start(example("Watch", python.pid()));
        watch.until("watching", () -> watch.out().contains("watching"));
        python.go().succeeds();
        assertThat(watch.succeeds().out())
                .contains("\"/etc/passwd\" = 3")
                .containsPattern("\\{size: 5000001\\} in malloc < <module> < .* < _start");
        assertThat(watch.err()).isEmpty();
    }

    @Test
    void missingFiles() throws Exception {
        Job run = start(example("MissingFiles", "capture", "cat", "/dev/null", "absent"))
                .succeeds();
        assertThat(run.out().lines())
                .anyMatch(line -> line.endsWith(" 0 lost; the status was 1"))
                .contains("absent")
                .doesNotContain("/dev/null");
    }

    @Test
    void csv() throws Exception {
        start(example("MissingFiles", "capture", "cat", "/dev/null")).succeeds();
        assertThat(start(example("Csv", "capture")).succeeds().out().lines())
                .anyMatch(line -> line.matches("\\d+,openat"))
                .anyMatch(line -> line.matches("\\d+,exited"));
    }

    @Test
    void bytesRead() throws Exception {
        Job run = start(example("BytesRead", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=5"));
        // The loader reads a little too.
        assertThat(run.succeeds().out()).containsPattern("\"dd\" read 52[4-9]\\d{4}\n");
    }

    @Test
    void ownFlight() throws Exception {
        Job run = start(example("OwnFlight", "own.jfr"));
        run.until("prompted", () -> run.out().contains("Enter"));
        // Long enough for the bridge, counted from when the kernel shows the read of standard input.
        String reader = start(
                        "sh",
                        "-c",
                        "cd /proc/" + run.pid()
                                + "/task; until grep -ls '^0 0x0 ' */syscall | grep .; do sleep 0.01; done; sleep 0.2")
                .succeeds()
                .out()
                .replace("/syscall\n", "");
        run.go().succeeds();
        String printed = start(JDK.resolve("jfr"), "print", "--events", "dowse.*", "own.jfr")
                .succeeds()
                .out();
        assertThat(printed)
                .containsPattern(
                        "dowse\\.Syscall \\{[^}]*name = \"read\"\n *arguments = \"\\{fd: 0<.*\n(.*\n)*? *thread = \"main\" .*\n *osThreadId = "
                                + reader + "\n")
                .containsPattern("dowse\\.Wait \\{[^}]*cause = \"read\\(pipe:");
    }

    @Test
    void theLibrarySaysWhenItLacksPrivileges() throws Exception {
        List<String> without = List.of("setpriv", "--bounding-set", "-perfmon,-sys_admin");
        Job asking = start(without, example("MissingFiles", "capture", "true"));
        Job trying = start(without, example("OwnFlight", "own.jfr"));
        assertThat(List.of(asking.status(), trying.status())).containsOnly(1);
        assertThat(asking.out()).startsWith("privileges: lacks CAP_PERFMON;");
        assertThat(trying.err()).contains("dev.dowse.TraceException$NotPermitted: tracing needs root");
    }

    @Test
    void theManualsSnippetsAreTheirs() throws Exception {
        StringBuilder sources = new StringBuilder();
        try (Stream<Path> files = Files.list(EXAMPLES.resolve("src/main/java/example"))) {
            files.forEach(file -> sources.append(Job.read(file)));
        }
        sources.append(Manual.page("examples/pom.xml"));
        for (String snippet : Manual.find("docs/library.md", "(?s)```(?:java|xml)\n(.*?)```")) {
            assertThat(sources.toString().replaceAll("(?m)^ +", "")).contains(snippet.replaceAll("(?m)^ +", ""));
        }
    }

    @Test
    void theLibraryHasItsSourcesAndJavadoc() throws Exception {
        assertThat(entries("sources")).contains("dev/dowse/Tracer.java", "module-info.java");
        assertThat(entries("javadoc"))
                .contains("dev.dowse/dev/dowse/Tracer.html", "dev.dowse/dev/dowse/event/Event.Syscall.html")
                .noneMatch(name -> name.contains("/capture/"));
    }

    private static List<String> entries(String kind) throws IOException {
        try (JarFile jar = new JarFile(
                Manual.built("dowse-core/target", "*-" + kind + ".jar").toFile())) {
            return jar.stream().map(ZipEntry::getName).toList();
        }
    }
}
