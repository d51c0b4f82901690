package dev.dowse.cli.session;

import dev.dowse.FlightRecorder;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;

/** Writes what flight recorders hold into numbered folders. Any thread may use it. */
public final class Snapshots {
    private static final Pattern NAME = Pattern.compile("snapshot-(\\d{6,9})(-.*)?");

    private final Path output;
    private final Map<String, FlightRecorder> recorders = new LinkedHashMap<>();

    public Snapshots(Path output) {
        this.output = output;
    }

    /** It gets a folder of this name in each snapshot, or with an empty name the snapshot's own. */
    public synchronized void add(String name, FlightRecorder recorder) {
        recorders.put(name, recorder);
    }

    /** The newest in a folder. */
    public static Optional<Path> latestIn(Path folder) {
        return Folders.names(folder).stream()
                .filter(NAME.asMatchPredicate())
                .max(Comparator.comparing(Snapshots::numberOf))
                .map(folder::resolve);
    }

    private static int numberOf(String name) {
        return Integer.parseInt(NAME.matcher(name).replaceFirst("$1"));
    }

    public String take(String reason) throws IOException, InterruptedException {
        return take(reason, output, Optional.empty());
    }

    /** Gives what to tell the user. */
    synchronized String take(String reason, Path folder, Optional<String> label)
            throws IOException, InterruptedException {
        if (recorders.isEmpty()) {
            throw new RequestException(
                    "nothing has been traced yet, so there is no snapshot to take; enable an event, and start");
        }
        int number = 1
                + latestIn(folder)
                        .map(last -> numberOf(last.getFileName().toString()))
                        .orElse(0);
        Path snapshot = Folders.make(folder)
                .resolve(String.format(Locale.ROOT, "snapshot-%06d", number)
                        + label.map(name -> "-" + name).orElse(""));
        long events = 0;
        for (Map.Entry<String, FlightRecorder> each : recorders.entrySet()) {
            Path own =
                    each.getKey().isEmpty() ? snapshot : Folders.make(snapshot).resolve(each.getKey());
            events += each.getValue().snapshot(Folders.recorder(own), reason).delivered();
        }
        return "wrote " + snapshot + ", with " + events + (events == 1 ? " event: " : " events: ") + reason;
    }
}
