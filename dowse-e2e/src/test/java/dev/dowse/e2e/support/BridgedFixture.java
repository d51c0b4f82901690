package dev.dowse.e2e.support;

import dev.dowse.jfr.JfrBridge;
import java.io.File;
import java.nio.file.Path;
import java.time.Duration;
import jdk.jfr.Recording;

/** Records one mkdir of its own through the JFR bridge, into the file that it is given. */
public final class BridgedFixture {
    private BridgedFixture() {}

    public static void main(String[] args) throws Exception {
        try (Recording recording = new Recording()) {
            recording.start();
            try (JfrBridge _ = JfrBridge.start(Duration.ZERO, "mkdir")) {
                System.out.println(new File("made").mkdir());
            }
            recording.dump(Path.of(args[0]));
        }
    }
}
