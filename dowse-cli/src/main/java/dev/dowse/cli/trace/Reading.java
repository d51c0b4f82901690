package dev.dowse.cli.trace;

import dev.dowse.Output;
import dev.dowse.Recording;
import dev.dowse.cli.console.Destination;
import dev.dowse.cli.console.ExitStatus;
import dev.dowse.cli.console.Folders;
import dev.dowse.cli.console.Progress;
import dev.dowse.cli.console.RawArguments;
import dev.dowse.event.Totals;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Writes what a request makes of a recording, with its progress on a terminal. */
final class Reading {
    /** Reads, and writes to an output. */
    interface Work {
        Totals writeTo(Output output) throws IOException, InterruptedException;
    }

    private final List<Path> directories;
    private final FormatOptions formats;
    private volatile double progress;

    Reading(List<Path> directories, FormatOptions formats) {
        this.directories = directories;
        this.formats = formats;
    }

    /** The recording, with its progress shown here. */
    Recording watched(Recording recording) {
        return recording.withProgress(part -> progress = part);
    }

    /** Gives the exit status. */
    int write(Recording recording, Request request, UnaryOperator<Output> layout)
            throws IOException, InterruptedException {
        recording.check(request);
        return write(
                request.mode().deliversEvents(), output -> watched(recording).writeTo(request, layout.apply(output)));
    }

    int write(boolean deliversEvents, Work work) throws IOException, InterruptedException {
        try (Destination destination = formats.destination(false)) {
            for (Path directory : directories) {
                keepOutOf(directory, destination);
            }
            // Events that fill a terminal show the progress themselves, and a pager has the terminal to itself.
            boolean streams = deliversEvents && !destination.isFile();
            Totals totals;
            try (Progress _ = new Progress(() -> Progress.bar("reading", progress), !streams || isToFile())) {
                totals = work.writeTo(formats.output(destination));
            } catch (Recording.DamagedException e) {
                return ExitStatus.failed(e);
            } catch (IOException e) {
                if (Launcher.hasReaderLeft(e)) {
                    return 0;
                }
                throw new IOException("cannot write to " + destination.name() + ": " + e.getMessage(), e);
            }
            formats.sayTotals(totals, destination);
            return 0;
        }
    }

    /**
     * Refuses an output inside the recording: it could overwrite a stream, and other readers take any file there for a
     * stream.
     */
    private static void keepOutOf(Path directory, Destination destination) throws IOException {
        Path file = RawArguments.path(destination.name());
        if (!destination.isFile() || !Files.isRegularFile(file)) {
            return;
        }
        if (file.toRealPath().startsWith(directory.toRealPath())) {
            throw new RequestException(file + " is inside the recording; give -o a path outside " + directory);
        }
        // A file of the recording, or of one of its pieces, can have another name outside it.
        entriesOf(directory)
                .flatMap(entry -> Stream.concat(Stream.of(entry), entriesOf(entry)))
                .forEach(part -> destination.keepApartFrom(part, "a part of the recording"));
    }

    private static Stream<Path> entriesOf(Path folder) {
        return Folders.names(folder).stream().map(folder::resolve);
    }

    private static boolean isToFile() {
        return Files.isRegularFile(Path.of("/proc/self/fd/1"));
    }
}
