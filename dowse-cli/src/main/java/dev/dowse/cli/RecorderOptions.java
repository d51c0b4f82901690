package dev.dowse.cli;

import dev.dowse.Recorder;
import dev.dowse.request.RequestException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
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
        Recorder recorder = Recorder.to(directory()).withNotices(Messages::say);
        recorder = force ? recorder.replacing() : recorder;
        recorder = maxSize == null ? recorder : recorder.withMaxSize(maxSize);
        recorder = keep == null ? recorder : recorder.withKeptPieces(keep);
        for (Quantities.Amount rotation : rotations) {
            recorder = switch (rotation) {
                case Quantities.Amount.Bytes(long count) -> recorder.withRotation(count);
                case Quantities.Amount.Time(Duration length) -> recorder.withRotation(length);
            };
        }
        OptionalInt uid = idFromSudo("SUDO_UID");
        OptionalInt gid = idFromSudo("SUDO_GID");
        return uid.isPresent() && gid.isPresent() ? recorder.withOwner(uid.getAsInt(), gid.getAsInt()) : recorder;
    }

    private static OptionalInt idFromSudo(String variable) {
        try {
            return OptionalInt.of(Integer.parseUnsignedInt(System.getenv().getOrDefault(variable, "")));
        } catch (NumberFormatException e) {
            return OptionalInt.empty();
        }
    }
}
