package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Container;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Manual;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Systemd;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** packaging/dowse-session@.service, as it is shipped, under Debian's systemd. */
@Tag(Runner.SYSTEMD)
class SessionUnitTest extends EndToEnd {
    private static final String TEMPLATE = "dowse-session@.service";
    private static final String UNIT = "dowse-session@web";

    private final Systemd systemd = new Systemd(this);

    @BeforeEach
    void install() throws IOException {
        start("ln", "-sf", DOWSE, "/usr/bin/dowse").succeeds();
        Files.createDirectories(Path.of("/etc/dowse"));
        systemd.install(TEMPLATE, Manual.page("packaging/" + TEMPLATE));
    }

    private Job journal(String unit) throws IOException {
        return start("journalctl", "--follow", "--lines=all", "--output=cat", "--unit", unit);
    }

    private static void await(Job journal, String words, int times) {
        journal.until(
                "logged '" + words + "' " + times + " times",
                () -> journal.out().lines().filter(line -> line.contains(words)).count() >= times);
    }

    @Test
    void aSessionFollowsItsServiceOutlastsAKillAndStopsCleanly() throws Exception {
        try (systemd) {
            String program = ownCopy(fixture("service"));
            Container web = systemd.run("web", program).ready(1);
            Files.writeString(Path.of("/etc/dowse/web.session"), """
                    session web
                    output /var/log/dowse/web
                    unit web
                    started
                    channel calls
                        event call:%s:handle
                    """.formatted(program));
            List<String> before = inKernel("link");
            Job journal = journal(UNIT);
            systemd.start(UNIT);
            await(journal, "created session web", 1);
            assertThat(start(DOWSE, "session", "status", "web").succeeds().out())
                    .contains("started");
            web.type("f").ready(2);
            Container again = systemd.restart(web).ready(1).type("f").ready(2);
            // What is only in memory is lost with the process.
            start(DOWSE, "session", "rotate").succeeds();

            systemd.control("kill", "--signal=KILL", UNIT);
            await(journal, "created session web", 2);
            assertThat(systemd.property(UNIT, "NRestarts")).isEqualTo("1");
            again.type("f").ready(3);

            systemd.control("stop", UNIT);
            assertThat(systemd.property(UNIT, "Result")).isEqualTo("success");
            assertThat(Path.of("/run/dowse/web.socket")).doesNotExist();
            assertThat(inKernel("link")).isEqualTo(before);
            assertThat(start(DOWSE, "report", "--format", "json", "/var/log/dowse/web")
                            .succeeds()
                            .trace()
                            .all("call"))
                    .hasSize(300)
                    .map(call -> call.get("pid").asInt())
                    .containsOnly(web.pid(), again.pid());
        }
    }

    @Test
    void theUnitsLimitsTakeNothingFromDowseAndKeepItFromWriting() throws Exception {
        try (systemd) {
            systemd.install("dowse-session@doctor.service.d/doctor.conf", """
                    [Service]
                    Type=oneshot
                    Restart=no
                    ExecStart=
                    ExecStart=/usr/bin/dowse doctor
                    ExecStart=/bin/sh -c '! touch /etc/dowse/x && head -n 1 /proc/kallsyms | grep -q .'
                    StandardOutput=append:%s/doctor
                    """.formatted(folder));
            systemd.start("dowse-session@doctor");
            assertThat(Job.read(folder.resolve("doctor")))
                    .contains("dowse can trace here", "Read-only file system")
                    .doesNotContainIgnoringCase("missing");
        }
    }
}
