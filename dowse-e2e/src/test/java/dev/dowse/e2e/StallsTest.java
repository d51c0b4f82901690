package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.Incidents;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Trace;
import org.junit.jupiter.api.Test;

/** The fixture's loop stalls twice, beside a long wait in its poll and a slow thread that has no loop. */
class StallsTest extends Incidents {
    private static void hasBothStalls(Trace trace, int loop) {
        assertThat(trace.all("stall"))
                .allMatch(stall -> stall.get("tid").asInt() == loop)
                .satisfiesExactly(
                        computing -> assertThat(functions(computing)).contains("slow_handler event_loop"), blocking -> {
                            assertThat(functions(blocking)).contains("blocking_handler event_loop");
                            assertThat(blocking.get("duration_ns").asLong()).isGreaterThanOrEqualTo(480_000_000);
                        });
    }

    @Test
    void eachHasTheStackThatTookItsTime() throws Exception {
        Job target = scene("incidents", "loop");
        hasBothStalls(
                watch(target, "profile", "--stalls", "300ms", "--format", "json")
                        .succeeds()
                        .trace(),
                target.pid());
    }

    @Test
    void aRecordingHasThemToo() throws Exception {
        Job target = scene("incidents", "loop");
        watch(target, "record", "-o", "r", "--on-cpu", "--off-cpu", "-e", "epoll_wait")
                .succeeds();
        hasBothStalls(
                start(DOWSE, "report", "r", "--stalls", "300ms", "--format", "json")
                        .succeeds()
                        .trace(),
                target.pid());
    }
}
