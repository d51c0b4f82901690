package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The pprof format, as Go's own tool reads it. */
class PprofTest extends EndToEnd {
    private String pprof(String... options) throws IOException {
        Job tool = start("/usr/bin/go", "tool", "pprof", List.of(options), "out.pprof")
                .succeeds();
        assertThat(tool.err()).isEmpty();
        return tool.out();
    }

    @Test
    void eventsAreCountedByStack() throws Exception {
        dowse("-o", "out.pprof", "-e", "call:workers:work", fixture("workers"), "threads", 12)
                .succeeds();
        assertThat(pprof("-top"))
                .contains("File: workers", "Type: events", "run (inline)", "dowse: 96 events delivered, 0 lost")
                .containsPattern("96 +100% +100% +96 +100% +work\n")
                .containsPattern("0 +0% +100% +96 +100% +start_thread\n");
        assertThat(pprof("-top", "-lines")).containsPattern("work .*/workers.c:\\d+");
        assertThat(pprof("-tags")).containsPattern("thread: Total 96.0\\s+96.0 \\( +100%\\): workers");
    }

    @Test
    void errorsAreASampleType() throws Exception {
        dowse("-o", "out.pprof", "--errno", "eisdir", "sh", "-c", "cat / / /; true")
                .succeeds();
        assertThat(pprof("-top", "-sample_index=errors")).contains("100% of 3 total");
    }

    @Test
    void aTraceWithNoEventsIsAnEmptyProfile() throws Exception {
        dowse("-o", "out.pprof", "-e", "reboot", "true").succeeds();
        assertThat(pprof("-raw")).contains("0 events delivered", "events/count");
    }

    @Test
    void aProfileHasWallTimeAndItsParts() throws Exception {
        start(DOWSE, "profile", "-o", "out.pprof", "sleep", "0.2").succeeds();
        String wait = "[sleeping: clock_nanosleep]";
        assertThat(pprof("-top", "-nodefraction=0")).contains("Type: wall", wait, "__libc_start_main");
        assertThat(pprof("-top", "-sample_index=blocked", "-tagfocus=syscall=clock_nanosleep"))
                .contains(wait);
        assertThat(pprof("-top", "-sample_index=cpu")).doesNotContain(wait, "of 0 total");
    }
}
