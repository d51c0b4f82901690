package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.fuzz.Fuzz;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each fuzzer, briefly and with a fixed seed, in a JVM of its own with little memory. scripts/fuzz runs them for longer. */
class FuzzTest extends EndToEnd {
    @ParameterizedTest(name = "{0}")
    @CsvSource({
        "events, 1000",
        "expressions, 500",
        "scripts, 1000",
        "session-files, 2000",
        "protocol, 2000",
        "recordings, 500",
        "perf-maps, 1000",
        "hotspot, 500",
        "python, 2000",
        "v8, 1000",
        "records, 5000",
        "requests, 20000",
        "replies, 2000",
        "stacks, 2000",
        "elf, 60"
    })
    void anyInputIsAcceptedOrRefused(String name, int rounds) throws Exception {
        Job job = start(
                System.getProperty("java.home") + "/bin/java",
                "-Xmx256m",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "--enable-native-access=ALL-UNNAMED",
                "-Dfixtures=" + FIXTURES,
                "-Dcheckout=" + System.getProperty("checkout"),
                "-cp",
                System.getProperty("java.class.path"),
                Fuzz.class.getName(),
                name,
                rounds,
                1);
        assertThat(job.succeeds().out()).matches("[1-9]\\d* accepted, [1-9]\\d* refused\\n");
    }
}
