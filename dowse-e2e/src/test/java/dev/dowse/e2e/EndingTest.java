package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Remains;
import dev.dowse.e2e.support.Runner;
import dev.dowse.e2e.support.Trace;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** However a trace ends, it is accounted for and leaves nothing behind. */
class EndingTest extends EndToEnd {
    private static final String WORKERS = fixture("workers");

    @Test
    @Tag(Runner.OLDEST_KERNEL)
    void afterSigkillNoProbeRemainsAndTheTargetRunsOn() throws Exception {
        Job target = start(WORKERS, "threads", 100, "wait").ready(1);
        ByteBuffer original = Remains.code(target);
        Job tracer = attach("-p", target.pid(), "-e", "call:workers:work,call:workers:run_twice,futex");
        List<String> links = Remains.held(tracer.pid(), "link");
        assertThat(Remains.code(target.go().ready(2))).isNotEqualTo(original);

        assertThat(tracer.signal("KILL").status()).isEqualTo(128 + 9);
        assertThat(Remains.code(target)).isEqualTo(original);
        assertThat(links).isNotEmpty();
        assertThat(inKernel("link")).noneMatch(links::contains);
        assertThat(target.go().succeeds().out()).endsWith("done\n");
    }

    @Test
    void aCommandThatIsStillHeldEndsWithAKilledTracer() throws Exception {
        // Opening a FIFO for -o blocks dowse before it has started anything.
        start("mkfifo", "fifo").succeeds();
        Job tracer = dowse("-o", "fifo", "touch", "started");
        tracer.until("a JVM", () -> tracer.proc("comm").equals("java\n"));
        List<ProcessHandle> children =
                ProcessHandle.of(tracer.pid()).orElseThrow().children().toList();
        tracer.signal("KILL").status();
        for (ProcessHandle child : children) {
            child.onExit().get(Job.PATIENCE.toSeconds(), TimeUnit.SECONDS);
        }
        assertThat(children).isNotEmpty();
        assertThat(folder.resolve("started")).doesNotExist();
    }

    @ParameterizedTest
    @ValueSource(strings = {"INT", "TERM", "HUP"})
    void aSignalDrainsAndReportsWhatIsOpen(String signal) throws Exception {
        Job target = start(WORKERS, "threads", 1000, "wait").ready(1);
        ByteBuffer original = Remains.code(target);
        Job tracer = attach("-p", target.pid(), "-e", "call:workers:work,call:workers:run_twice,read");
        target.go().ready(2);
        target.until("reading", () -> target.proc("syscall").startsWith("0 "));
        Trace trace = tracer.signal(signal).succeeds().trace().whole();
        assertThat(trace.all("call", "work")).hasSize(4000);
        assertThat(trace.all("call", "run_twice")).hasSize(2).allMatch(EndingTest::wasStopped);
        assertThat(trace.all("syscall")).last().matches(EndingTest::wasStopped);
        assertThat(tracer.err()).endsWith("0 lost\n");
        assertThat(Remains.code(target)).isEqualTo(original);
    }

    private static boolean wasStopped(JsonNode span) {
        return span.path("unfinished").asText().equals("tracing stopped") && !span.has("ret");
    }

    @Test
    void maxEventsAndTime() throws Exception {
        Job target = start(fixture("loop"), -1, 100);
        assertThat(trace("-p", target.pid(), "--max-events", 17).all("syscall")).hasSize(17);
        assertThat(trace("-p", target.pid(), "--time", "0.2").all("syscall")).isNotEmpty();
        assertThat(target.isAlive()).isTrue();
    }

    @Test
    void aLinkThatAnotherProcessHoldsIsReported() throws Exception {
        Job target = start(WORKERS, "once", 1, "wait").ready(1);
        Job tracer = attach("-p", target.pid(), "-e", "uprobe:workers:work");
        String link = Remains.held(tracer.pid(), "link").getLast();
        Path pins = Files.createDirectory(folder.resolve("pins"));
        // The pin ends with its private mount, when the holder is ended.
        start(
                        "unshare",
                        "--mount",
                        "sh",
                        "-c",
                        "mount -t bpf none " + pins + " && bpftool link pin id " + link
                                + " pins/link && echo ready && read _")
                .ready(1);
        assertThat(tracer.signal("INT").status()).isEqualTo(125);
        assertThat(tracer.err()).contains("dowse: cannot detach BPF link " + link);
    }

    @Test
    void aReaderThatLeavesEndsTheTraceQuietly() throws Exception {
        Job target = start(fixture("loop"), -1, 10);
        Job pipeline = start("bash", "-o", "pipefail", "-c", DOWSE + " trace -o - -p " + target.pid() + " | head -n 3");
        assertThat(pipeline.succeeds().out()).hasLineCount(3);
        assertThat(pipeline.err()).hasLineCount(1);
    }
}
