package dev.dowse.e2e;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.Command;
import dev.dowse.Tracer;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.e2e.support.Job;
import dev.dowse.e2e.support.Trace;
import dev.dowse.event.Event;
import dev.dowse.event.Outcome;
import dev.dowse.event.Value;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A command runs as it would untraced. */
class LaunchTest extends EndToEnd {
    @Test
    void itInheritsEverythingUnchanged() throws Exception {
        String inheritance = fixture("inheritance");
        String untraced = start(inheritance, "spoil", inheritance, "show", "--", "-p")
                .succeeds()
                .out();
        String traced = start(
                        inheritance,
                        "spoil",
                        DOWSE,
                        "trace",
                        "-o",
                        "/dev/null",
                        "-e",
                        "all,call:libc:malloc",
                        "--",
                        inheritance,
                        "show",
                        "--",
                        "-p")
                .succeeds()
                .out();
        assertThat(untraced)
                .contains("argument caf\\xc3\\xa9 \\xff", "descriptor 10 ")
                .doesNotContain("descriptor 0 ");
        assertThat(traced).isEqualTo(untraced);
    }

    @Test
    void soDoesThatOfAScript() throws Exception {
        // The fixture adds two arguments of its own, which are here parameters of the script.
        String inheritance = fixture("inheritance");
        Job alone = start(inheritance, "spoil", inheritance, "show", "a b").succeeds();
        Job traced = start(
                        List.of(inheritance, "spoil", DOWSE, "script", "-o", "/dev/null"),
                        List.of("-c", inheritance + " show 'a b'", "-e", "BEGIN { }"))
                .succeeds();
        assertThat(traced.out().lines())
                .containsExactlyElementsOf(alone.out()
                        .lines()
                        .filter(line -> !line.matches("argument (caf.*)?"))
                        .toList());
    }

    @Test
    void itIsTracedFromItsFirstInstruction() throws Exception {
        String program = fixture("workers-static");
        Trace trace = trace("-e", "all,uprobe:workers-static:_start", program, "once", 1)
                .whole();
        assertThat(trace.lines().subList(1, 4))
                .extracting(line ->
                        line.get("kind").asText() + " " + line.path("name").asText())
                .containsExactly("exec ", "syscall execve", "probe _start");
    }

    @Test
    void itKeepsTheTerminalAndCtrlCReachesItOnce() throws Exception {
        Files.writeString(folder.resolve("program.py"), """
                import os, signal, sys, time
                seen = []
                signal.signal(signal.SIGINT, lambda *_: seen.append(1))
                print(f"foreground {os.tcgetpgrp(0) == os.getpgrp()}", flush=True)
                while not seen: time.sleep(0.01)
                time.sleep(1)
                sys.exit(40 + len(seen))
                """);
        environment.put("SHELL", "/bin/sh");
        environment.put("TERM", "xterm");
        Job terminal =
                start("script", "-qefc", "exec " + DOWSE + " trace -e chdir /usr/bin/python3 program.py", "/dev/null");
        terminal.until("in the foreground", () -> terminal.out().contains("foreground True"))
                .type('\003');
        assertThat(terminal.status()).isEqualTo(41);
        assertThat(terminal.out()).contains("--- SIGINT", "0 lost", "\033[33m");
    }

    @Test
    void sigtermReachesTheCommandAndTheTraceIsFinished() throws Exception {
        Job tracer =
                dowse("-o", "trace.json", fixture("workers"), "once", 1, "wait").ready(1);
        assertThat(tracer.signal("TERM").status()).isEqualTo(128 + 15);
        assertThat(Trace.of(Job.read(folder.resolve("trace.json"))).all("syscall", "read"))
                .last()
                .matches(read -> read.has("unfinished"));
    }

    @Test
    void theCommandOutlivesTheTrace() throws Exception {
        Job tracer = dowse("--time", "100ms", "-e", "call:workers:work", fixture("workers"), "once", 9, "wait")
                .ready(1);
        tracer.until("detached", () -> tracer.err().contains("dowse: detached; waiting"));
        assertThat(tracer.go().succeeds().out()).endsWith("done\n");
        assertThat(tracer.err()).contains("0 events delivered");
    }

    @Test
    void theLibraryLaunchesToo() throws Exception {
        Request request =
                Request.builder().event("call:workers:work(i=arg0),openat").build();
        List<Event> events = new ArrayList<>();
        try (Command command = Command.of(List.of("sh", "-c", "exec " + fixture("workers") + " once 2 >/dev/null"));
                Tracer tracer = Tracer.launch(
                        Request.builder()
                                .event("call:" + fixture("workers") + ":work(i=arg0),openat")
                                .build(),
                        command)) {
            assertThat(tracer.forEach(events::add).lost()).isZero();
            assertThat(command.waitFor()).isZero();
        }
        assertThat(events)
                .filteredOn(Event.Call.class::isInstance)
                .map(event -> ((Outcome.Returned) ((Event.Call) event).outcome()).result())
                .containsExactly(new Value.Signed(1), new Value.Signed(3));
        assertThat(events)
                .anyMatch(event -> event instanceof Event.Syscall call
                        && new Value.Text("/dev/null")
                                .equals(call.args().fields().get("filename")));
        try (Command never = Command.of(List.of("touch", folder + "/started"))) {
            assertThatThrownBy(() -> Tracer.launch(request, never)).isInstanceOf(RequestException.class);
        }
        assertThat(folder.resolve("started")).doesNotExist();
    }

    @ParameterizedTest
    @CsvSource({
        "trace -s -e write --time=1m, false",
        "profile --on-cpu, false",
        "trace -e write, true",
        "trace -s --stack -e write, true",
        "trace -sk -e write, true",
        "profile --wakers, true",
        "profile --format perfetto, true"
    })
    void onlyWhatCanDecodeManyRecordsHasTheOptimisingCompiler(String words, boolean hasIt) throws Exception {
        // The command's own -s is no option of dowse's.
        String threads = start(
                        List.of(("env -u DOWSE_JVM_OPTION " + DOWSE + " " + words).split(" ", -1)),
                        List.of("-o", "/dev/null", "sh", "-c", "cat /proc/$PPID/task/*/comm; true", "-s"))
                .succeeds()
                .out();
        assertThat(threads).contains("C1 Compiler");
        assertThat(threads.contains("C2 Compiler")).isEqualTo(hasIt);
    }
}
