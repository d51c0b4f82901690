package dev.dowse.cli;

import dev.dowse.Command;
import dev.dowse.Host;
import dev.dowse.Output;
import dev.dowse.TraceException;
import dev.dowse.Tracer;
import dev.dowse.request.Request;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;

/** Uses the features that the build's own command line cannot, to get their classes into the AOT cache. */
final class Training {
    private static final List<String> WORK = List.of("/bin/sh", "-c", "ls -l /usr/bin >/dev/null; sleep 0.05");

    private Training() {}

    static void run() {
        Host.check();
        trace(Request.builder().userStacks().kernelStacks(), Output.text(OutputStream.nullOutputStream()));
        trace(Request.builder().profile(), Output.text(OutputStream.nullOutputStream()));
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
