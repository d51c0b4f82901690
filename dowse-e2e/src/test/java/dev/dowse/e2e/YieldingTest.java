package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A profile gives way to its target, but only while that can lose it no events. */
class YieldingTest extends EndToEnd {
    private static final int NICE_AFTER_NAME = 16;

    /** The nice values of the threads whose names match. */
    private static List<Integer> niceOf(Job dowse, String name) {
        return dowse.threadFiles("stat")
                .filter(stat -> stat.matches("(?s)\\d+ \\((" + name + ")\\) .*"))
                .map(stat -> stat.substring(stat.lastIndexOf(") ") + 2).split(" ", -1)[NICE_AFTER_NAME])
                .map(Integer::valueOf)
                .toList();
    }

    private static boolean yields(Job dowse) {
        List<Integer> pump = niceOf(dowse, "dowse-pump");
        return !pump.isEmpty()
                && Stream.of("java", "C1 Compiler.*")
                        .allMatch(name -> niceOf(dowse, name).contains(Math.min(19, pump.getFirst() + 10)));
    }

    private Job idle() throws IOException {
        return start("sh", "-c", "echo ready; read _; while :; do /bin/true; done")
                .ready(1);
    }

    @Test
    void untilTheDecoderFallsBehind() throws Exception {
        Job target = idle();
        // The decoder stops at its first write to a pipe that is full.
        String blocked = "mkfifo out && exec 3<>out && head -c 65536 /dev/zero >&3 && exec \"$@\" >&3";
        Job dowse = start("sh", "-c", blocked, "sh", DOWSE, "profile", "-p", target.pid(), "--format", "perfetto")
                .tracing();
        dowse.until("yielding", () -> yields(dowse));
        target.go();
        dowse.until(
                "no longer yielding",
                () -> niceOf(dowse, ".*").stream().distinct().count() == 1);
        dowse.signal("KILL");
    }

    @Test
    void notWithoutTheRightToTakeItBack() throws Exception {
        Job target = idle();
        Job dowse = start("setpriv", "--bounding-set=-sys_nice", DOWSE, "profile", "-p", target.pid())
                .tracing();
        Job other = profile("-p", target.pid()).tracing();
        other.until("yielding", () -> yields(other));
        assertThat(niceOf(dowse, ".*").stream().distinct()).hasSize(1);
    }
}
