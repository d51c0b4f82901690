package example;

import dev.dowse.Output;
import dev.dowse.Recording;
import dev.dowse.event.Event;
import dev.dowse.request.Request;
import java.io.IOException;
import java.nio.file.Path;

/** Csv RECORDING: the time and the name of each event in a recording, through an output of one's own. */
public final class Csv {
    private Csv() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Output.Writer csv = event -> {
            switch (event) {
                case Event.Span span -> IO.println(span.origin().timeNanos() + "," + span.name());
                case Event.Described other -> IO.println(other.origin().timeNanos() + "," + other.title());
                default -> {}
            }
        };
        Recording.open(Path.of(args[0])).writeTo(Request.builder().build(), Output.of(csv));
    }
}
