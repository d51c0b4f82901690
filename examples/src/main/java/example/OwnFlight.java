package example;

import dev.dowse.jfr.JfrBridge;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.Recording;

/** OwnFlight FILE.jfr: a flight recording that shows, from the kernel's side, why this JVM waited for its input. */
public final class OwnFlight {
    private OwnFlight() {}

    public static void main(String[] args) throws IOException {
        try (Recording recording = new Recording()) {
            recording.start();
            try (JfrBridge _ = JfrBridge.start(Duration.ofMillis(100))) {
                IO.readln("Wait a moment, then press Enter: ");
            }
            recording.dump(Path.of(args[0]));
        }
    }
}
