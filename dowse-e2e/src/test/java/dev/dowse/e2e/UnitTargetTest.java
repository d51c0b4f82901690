package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Container;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Systemd;
import dev.dowse.e2e.support.Trace;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A unit as a target, under Debian's systemd. */
@Tag(Runner.SYSTEMD)
class UnitTargetTest extends EndToEnd {
    @Test
    void aUnitIsFollowedAcrossARestartAndAnUpgradeWithNoGap() throws Exception {
        try (Systemd systemd = new Systemd(this)) {
            String program = ownCopy(fixture("service"));
            Container first = systemd.run("web", program).ready(1);
            Container other = systemd.run("webby", program).ready(1);
            assertThat(dowse("--unit", "wbe").ended().err())
                    .isEqualTo("dowse: there is no unit wbe.service; did you mean 'web'?\n");
            Job tracer = attach("--unit", "web", "--context", "unit", "-e", "call:service:handle,call:service:main");
            first.type("f").ready(2);
            other.type("f").ready(2);
            Container restarted = systemd.restart(first).ready(1).type("f").ready(2);

            // A package manager puts a new file in the place of the old one, and then restarts the service.
            start("sh", "-c", "cp service new && mv new service").succeeds();
            tracer.until("probed", () -> tracer.err().contains("which now has its probes"));
            Container upgraded = systemd.restart(restarted).ready(1).type("f").ready(2);

            Trace trace = tracer.signal("INT").succeeds().trace().whole();
            assertThat(new Trace(trace.all("call", "handle")).countBy("pid", "call"))
                    .isEqualTo(Map.of(first.pid(), 100L, restarted.pid(), 100L, upgraded.pid(), 100L));
            assertThat(trace.all("call", "main"))
                    .map(call -> call.get("pid").asInt())
                    .contains(restarted.pid(), upgraded.pid());
            assertThat(trace.all("call", "handle"))
                    .allMatch(call -> call.at("/context/unit").asText().equals("web.service"));
        }
    }
}
