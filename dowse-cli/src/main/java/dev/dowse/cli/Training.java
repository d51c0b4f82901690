package dev.dowse.cli;

import dev.dowse.Command;
import dev.dowse.Host;
import dev.dowse.Output;
import dev.dowse.Recorder;
import dev.dowse.Recording;
import dev.dowse.Script;
import dev.dowse.TraceException;
import dev.dowse.Tracer;
import dev.dowse.cli.console.Messages;
import dev.dowse.request.Request;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Uses the features that the build's own command line cannot, to get their classes into the AOT cache. */
final class Training {
    private static final List<String> WORK = List.of("/bin/sh", "-c", "ls -l /usr/bin >/dev/null; sleep 0.05");

    private Training() {}

    /** {@code command} runs dowse with some arguments, in this JVM. */
    static void run(Consumer<String[]> command) {
        Stream.of(
                        "--help",
                        "--version",
                        "trace --help",
                        "profile --time 1.5s --help",
                        "record --help",
                        "report --help",
                        "script --help",
                        "trace --no-such-option",
                        "no-such-command",
                        "trace -o /no/such/file true")
                .forEach(line -> command.accept(line.split(" ", -1)));
        trace(
                Request.builder().event("call:libc:malloc").summary(Request.Grouping.TOGETHER, false),
                Output.text(OutputStream.nullOutputStream()));
        Host.check();
        trace(Request.builder().userStacks().kernelStacks(), Output.text(OutputStream.nullOutputStream()));
        trace(Request.builder().profile(), Output.text(OutputStream.nullOutputStream()));
        record();
        script();
    }

    private static void script() {
        String program =
                "BEGIN { printf(\"%d %s\\n\", pid, comm); } uprobe:libc:malloc /arg0 > 1/ { $n = (int64)arg0; @size[tid] = $n; }"
                        + " uretprobe:libc:malloc { @sizes = hist(@size[tid]); delete(@size[tid]); }"
                        + " uprobe:libc:getenv { if (str(arg0) != \"\") { @[str(arg0), probe] = count(); } }";
        try (Command command = Command.of(WORK);
                Script.Running running = Script.parse("training", program, List.of())
                        .launch(Request.builder().build(), command)) {
            running.writeTo(OutputStream.nullOutputStream());
        } catch (TraceException | IOException | InterruptedException e) {
            Messages.say("training is incomplete: " + e.getMessage());
        }
    }

    private static void record() {
        Request all = Request.builder().event("all").userStacks().offCpu().build();
        try (Command command = Command.of(WORK);
                Tracer tracer = Tracer.launch(all, command)) {
            Path folder = Files.createTempDirectory("dowse-training");
            try {
                tracer.recordTo(Recorder.to(folder).replacing());
                Request summary = Request.builder()
                        .summary(Request.Grouping.TOGETHER, true)
                        .build();
                Recording.open(folder).writeTo(summary, Output.text(OutputStream.nullOutputStream()));
            } finally {
                try (Stream<Path> files = Files.walk(folder)) {
                    for (Path file : files.toList().reversed()) {
                        Files.delete(file);
                    }
                }
            }
        } catch (TraceException | IOException | InterruptedException e) {
            Messages.say("training is incomplete: " + e.getMessage());
        }
    }

    private static void trace(Request.Builder request, Output output) {
        try (Command command = Command.of(WORK);
                Tracer tracer = Tracer.launch(request.build(), command)) {
            tracer.writeTo(output);
        } catch (TraceException | IOException | InterruptedException e) {
            Messages.say("training is incomplete: " + e.getMessage());
        }
    }
}
