package dev.dowse.cli.session.daemon;

import dev.dowse.FlightRecorder;
import dev.dowse.cli.console.Folders;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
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
    private Optional<String> missed = Optional.empty();
    private Optional<String> refused = Optional.empty();

    public Snapshots(Path output) {
        this.output = output;
    }

    /** Adds a recorder. It gets a folder of this name in each snapshot, or with an empty name the snapshot's own. */
    public synchronized void add(String name, FlightRecorder recorder) {
        recorders.put(name, recorder);
    }

    /** The newest snapshot in a folder. */
    public static Optional<Path> latestIn(Path folder) {
        return Folders.names(folder).stream()
                .filter(NAME.asMatchPredicate())
                .max(Comparator.comparing(Snapshots::numberOf))
                .map(folder::resolve);
    }

    private static int numberOf(String name) {
        return Integer.parseInt(NAME.matcher(name).replaceFirst("$1"));
    }

    /** Why a snapshot is missing from the output. */
    public synchronized Optional<String> failure() {
        return missed.or(() -> refused);
    }

    synchronized void forgetFailure() {
        missed = refused = Optional.empty();
    }

    /**
     * Takes a snapshot of a moment that will not come again, so no later snapshot makes up for a failure. Gives what to
     * tell the user.
     */
    public synchronized String take(String reason) throws InterruptedException {
        try {
            return take(reason, output, Optional.empty());
        } catch (IOException | RequestException e) {
            String message = e.getMessage() + " (" + reason + ")";
            missed = missed.or(() -> Optional.of(message));
            return message;
        }
    }

    /** Takes a snapshot, and gives what to tell the user. If it fails, nothing of it is left. */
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
        Path snapshot = folder.resolve(String.format(Locale.ROOT, "snapshot-%06d", number)
                + label.map(name -> "-" + name).orElse(""));
        try {
            long events = write(snapshot, reason);
            refused = Optional.empty();
            return "wrote " + snapshot + ", with " + events + (events == 1 ? " event: " : " events: ") + reason;
        } catch (IOException | RequestException e) {
            String why = String.valueOf(e.getMessage());
            String message = (why.contains(snapshot.toString()) ? "a snapshot" : snapshot) + " has failed: " + why;
            refused = folder.equals(output) ? Optional.of(message) : refused;
            throw new IOException(message, e);
        }
    }

    private long write(Path snapshot, String reason) throws IOException, InterruptedException {
        Deque<Path> made = new ArrayDeque<>();
        long events = 0;
        try {
            if (recorders.containsKey("")) {
                Folders.make(output);
            } else {
                made.push(Folders.make(snapshot));
            }
            for (Map.Entry<String, FlightRecorder> each : recorders.entrySet()) {
                Path own = snapshot.resolve(each.getKey());
                events +=
                        each.getValue().snapshot(Folders.recorder(own), reason).delivered();
                made.push(own);
            }
        } catch (IOException | RequestException e) {
            try {
                for (Path folder : made) {
                    Folders.recorder(folder).delete();
                }
            } catch (IOException also) {
                e.addSuppressed(also);
            }
            throw e;
        }
        return events;
    }
}
