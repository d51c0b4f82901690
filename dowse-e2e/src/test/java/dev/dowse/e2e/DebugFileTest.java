package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Marker;
import dev.dowse.e2e.support.Run;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Finding the debug information of a stripped program. LineTest has the kinds that need no option. */
class DebugFileTest extends EndToEnd {
    private static final Marker LOOP = Marker.named("loop", "places/lines.c");
    private static final String STRIPPED = places("build-id");

    private static List<String> probes(String program) {
        return events(program, LOOP.event(), "call:P:twin");
    }

    @Test
    void byBuildIdInTheSecondOfTwoFolders() throws Exception {
        unharmed(
                        List.of(
                                "--debug-dir",
                                folder,
                                "--debug-dir",
                                fixture("places/build-id/debug"),
                                probes(STRIPPED)),
                        STRIPPED)
                .sawEveryRunOf(LOOP)
                .sawEveryCallOf("twin");
    }

    @Test
    void byNameInAFolderAndNotTheStaleOneBesideIt() throws Exception {
        String program = places("stale");
        unharmed(List.of("--debug-dir", fixture("places/debuglink"), probes(program)), program)
                .sawEveryRunOf(LOOP)
                .sawEveryCallOf("twin");
    }

    @Test
    void miniDebugInfoNamesStaticFunctions() throws Exception {
        String program = places("mini");
        unharmed(events(program, "call:P:twin(n=arg0)"), program).sawEveryCallOf("twin");
    }

    @Test
    void debuginfodIsAskedOnlyWhenTheOptionSaysSo() throws Exception {
        // elfutils 0.188's own server cannot be kept to loopback, and the protocol is only a path.
        Matcher id = Pattern.compile("Build ID: (\\w+)")
                .matcher(start("readelf", "-n", STRIPPED).succeeds().out());
        assertThat(id.find()).isTrue();
        String path = "buildid/" + id.group(1) + "/debuginfo";
        Path served = folder.resolve("served");
        Files.createDirectories(served.resolve(path).getParent());
        Files.copy(Path.of(places("debuglink") + ".debug"), served.resolve(path));
        Job server =
                start("/usr/bin/python3", "-u", "-m", "http.server", "--bind", "127.0.0.1", "--directory", served, 0);
        Pattern address = Pattern.compile("\\((http://127\\.0\\.0\\.1:\\d+)/\\)");
        server.until("listening", () -> address.matcher(server.out()).find());
        environment.put(
                "DEBUGINFOD_URLS",
                address.matcher(server.out())
                        .results()
                        .findFirst()
                        .orElseThrow()
                        .group(1));
        environment.put("DEBUGINFOD_CACHE_PATH", folder.resolve("cache").toString());
        environment.put("no_proxy", "127.0.0.1");

        assertThat(dowse(probes(STRIPPED), STRIPPED).status()).isEqualTo(2);
        assertThat(server.err()).isEmpty();

        unharmed(List.of("--debuginfod", probes(STRIPPED)), STRIPPED)
                .sawEveryRunOf(LOOP)
                .sawEveryCallOf("twin");
        assertThat(server.err()).contains("GET /" + path);
    }

    @ParameterizedTest
    @ValueSource(strings = {"zstd", "package-clang"})
    void packed(String variant) throws Exception {
        String program = places(variant);
        Run run = unharmed(List.of("--stack", probes(program)), program)
                .sawEveryRunOf(LOOP)
                .sawEveryCallOf("twin");
        assertThat(run.messages()).doesNotContain("debug information");
        assertThat(run.trace().all("call"))
                .allMatch(
                        call -> call.path("stack").path(0).path("file").asText().endsWith("twin.c"));
    }
}
