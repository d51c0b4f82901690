package example;

import dev.dowse.Command;
import dev.dowse.Host;
import dev.dowse.Recorder;
import dev.dowse.Recording;
import dev.dowse.Tracer;
import dev.dowse.event.Event;
import dev.dowse.request.Request;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** MissingFiles FOLDER COMMAND...: records a command into a new folder, then lists the files that it could not find. */
public final class MissingFiles {
    private MissingFiles() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Path folder = Path.of(args[0]);
        List<String> argv = List.of(args).subList(1, args.length);

        for (Host.Check check : Host.check()) {
            if (check.required() && check.state() == Host.State.MISSING) {
                IO.println(check.name() + ": " + check.detail());
                System.exit(1);
            }
        }

        Request lookups = Request.builder().event("openat,newfstatat,statx,access").build();
        try (Command command = Command.of(argv);
                Tracer tracer = Tracer.launch(lookups, command)) {
            IO.println(tracer.recordTo(Recorder.to(folder)) + "; the status was " + command.waitFor());
        }

        Request notFound = Request.builder().errors(List.of("ENOENT")).build();
        try (Stream<Event> events = Recording.open(folder).events(notFound)) {
            events.flatMap(event -> event instanceof Event.Syscall call
                            ? call.args().get("filename").asText().stream()
                            : Stream.empty())
                    .distinct()
                    .forEach(IO::println);
        }
    }
}
