package dev.dowse.cli.trace;

import dev.dowse.Recorder;
import dev.dowse.cli.console.Folders;
import dev.dowse.cli.console.Messages;
import dev.dowse.cli.options.Quantities;
import dev.dowse.request.RequestException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say where a recording goes, and how far it may grow. */
final class RecorderOptions {
    @Option(
            names = {"-o", "--output"},
            paramLabel = "DIR",
            description = "The directory to make.")
    private @Nullable Path directory;

    @Option(names = "--force", description = "Replace the recording that is there.")
    private boolean force;

    @Option(
            names = "--max-size",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "Stop before the recording is larger than this, such as 2G.")
    private @Nullable Long maxSize;

    @Option(
            names = "--rotate",
            paramLabel = "SIZE|TIME",
            converter = Quantities.SizeOrTime.class,
            description = "Begin a new piece at this size, such as 100M, or after this time, such as 30s or 5m.")
    private List<Quantities.Amount> rotations = new ArrayList<>();

    @Option(names = "--keep", paramLabel = "N", description = "Keep only the last N pieces.")
    private @Nullable Integer keep;

    Path directory() {
        if (directory == null || directory.toString().matches("-?")) {
            throw new RequestException("a recording is a directory; name a new one with -o DIR");
        }
        return directory;
    }

    Recorder recorder() {
        Recorder recorder = Folders.recorder(directory()).withNotices(Messages::say);
        recorder = force ? recorder.replacing() : recorder;
        recorder = maxSize == null ? recorder : recorder.withMaxSize(maxSize);
        recorder = keep == null ? recorder : recorder.withKeptPieces(keep);
        for (Quantities.Amount rotation : rotations) {
            recorder = switch (rotation) {
                case Quantities.Amount.Bytes(long count) -> recorder.withRotation(count);
                case Quantities.Amount.Time(Duration length) -> recorder.withRotation(length);
            };
        }
        return recorder;
    }

    /** Checks the options for a flight recorder, whose snapshots are added to any that are there. */
    Optional<Long> sizeOfFlight() {
        if (!rotations.isEmpty() || keep != null) {
            throw new RequestException(
                    "a flight recorder has no files to rotate; drop --rotate and --keep, or --flight");
        }
        Folders.requireUsable(directory());
        if (!force && !Folders.names(directory()).isEmpty()) {
            throw new RequestException(
                    directory() + " is not empty; --force adds snapshots to it, or give -o another path");
        }
        return Optional.ofNullable(maxSize);
    }
}
