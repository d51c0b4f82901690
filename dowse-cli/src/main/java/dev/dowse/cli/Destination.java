package dev.dowse.cli;

import dev.dowse.Launcher;
import dev.dowse.OutputPath;
import dev.dowse.cli.session.Folders;
import dev.dowse.request.RequestException;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.OptionalInt;

/** Where the output goes. A file is opened before anything starts, but only emptied once the trace has. */
final class Destination implements AutoCloseable {
    private static final int STANDARD_OUTPUT = 1;
    private static final int STANDARD_ERROR = 2;
    private static final int NOT_STANDARD = -1;

    private final String name;
    private final int descriptor;
    private final FileOutputStream stream;
    private boolean removeIfUnused;

    private Destination(String name, int descriptor, FileOutputStream stream, boolean removeIfUnused) {
        this.name = name;
        this.descriptor = descriptor;
        this.stream = stream;
        this.removeIfUnused = removeIfUnused;
    }

    static Destination standardOutput() {
        return new Destination("standard output", STANDARD_OUTPUT, new FileOutputStream(FileDescriptor.out), false);
    }

    static Destination standardError() {
        return new Destination("standard error", STANDARD_ERROR, new FileOutputStream(FileDescriptor.err), false);
    }

    static Destination file(String name) {
        try {
            boolean isNew = Files.notExists(Path.of(name), LinkOption.NOFOLLOW_LINKS);
            if (name.endsWith("/")) {
                throw new IOException("Is a directory");
            }
            try (OutputPath place = OutputPath.ofFile(Path.of(name))) {
                return new Destination(
                        name, NOT_STANDARD, new FileOutputStream(place.path().toFile(), true), isNew);
            }
        } catch (IOException | InvalidPathException e) {
            String reason = e instanceof IOException failure
                    ? Folders.explain(failure).replaceFirst("^/proc/self/fd/\\d+ \\((.*)\\)$", "$1")
                    : e.getMessage();
            throw new RequestException("cannot write to " + name + " (" + reason + "); give -o another path", e);
        }
    }

    OutputStream begin() throws IOException {
        removeIfUnused = false;
        if (descriptor == NOT_STANDARD && Files.isRegularFile(Path.of(name))) {
            stream.getChannel().truncate(0);
        }
        return descriptor == NOT_STANDARD ? stream : new BelowStatus(stream);
    }

    /** Takes a progress line off the terminal before it writes there. */
    private static final class BelowStatus extends FilterOutputStream {
        BelowStatus(OutputStream out) {
            super(out);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            if (length > 0) {
                Messages.clearStatus();
                out.write(bytes, offset, length);
            }
        }
    }

    String name() {
        return name;
    }

    boolean isStandardError() {
        return descriptor == STANDARD_ERROR;
    }

    boolean isFile() {
        return descriptor == NOT_STANDARD;
    }

    boolean isTerminal() throws IOException {
        if (descriptor != NOT_STANDARD) {
            return terminalRows().isPresent();
        }
        // A pipe that is named through /dev/fd has no real path.
        try {
            return Path.of(name).toRealPath().toString().matches("/dev/(tty.*|pts/.*|console)");
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    OptionalInt terminalRows() {
        return descriptor == NOT_STANDARD ? OptionalInt.empty() : Launcher.terminalRows(descriptor);
    }

    @Override
    public void close() throws IOException {
        if (descriptor == NOT_STANDARD) {
            stream.close();
        }
        if (removeIfUnused) {
            try (OutputPath above = OutputPath.above(Path.of(name))) {
                Files.deleteIfExists(above.path().resolve(Path.of(name).getFileName()));
            }
        }
    }
}
