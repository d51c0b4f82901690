package dev.dowse.cli.console;

import dev.dowse.OutputFile;
import dev.dowse.Script;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Where the output goes. A file is opened before anything starts, but only emptied once the trace has begun. */
public final class Destination implements AutoCloseable {
    private static final int STANDARD_OUTPUT = 1;
    private static final int STANDARD_ERROR = 2;
    private static final int NOT_STANDARD = -1;

    private final String name;
    private final int descriptor;
    private final @Nullable OutputFile file;

    private Destination(String name, int descriptor, @Nullable OutputFile file) {
        this.name = name;
        this.descriptor = descriptor;
        this.file = file;
    }

    public static Destination standardOutput() {
        return new Destination("standard output", STANDARD_OUTPUT, null);
    }

    public static Destination standardError() {
        return new Destination("standard error", STANDARD_ERROR, null);
    }

    public static Destination file(String name) {
        if (name.startsWith("|") || name.startsWith("!")) {
            throw new RequestException("-o takes a file, and starts no command as strace's does; give -o >("
                    + name.substring(1).strip() + ") in bash, or put ./ before a file's name");
        }
        try {
            if (name.endsWith("/")) {
                throw new IOException("Is a directory");
            }
            return new Destination(name, NOT_STANDARD, OutputFile.open(RawArguments.path(name)));
        } catch (IOException | InvalidPathException e) {
            String reason = e instanceof IOException failure ? Folders.explain(failure) : e.getMessage();
            throw new RequestException("cannot write to " + name + " (" + reason + "); give -o another path", e);
        }
    }

    /** Throws if the destination is a file that the target or the command uses. */
    public void keepApartFrom(Request request, List<String> command) {
        if (file != null) {
            file.keepApartFrom(request);
            file.keepApartFrom(command);
        }
    }

    public void keepApartFrom(Script script) {
        if (file != null) {
            file.keepApartFrom(script);
        }
    }

    public void keepApartFrom(Path input, String role) {
        if (file != null) {
            file.keepApartFrom(input, role);
        }
    }

    public OutputStream begin() throws IOException {
        return file != null ? file.begin(Messages::say) : new BelowStatus(Launcher.streamTo(descriptor));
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

    public String name() {
        return name;
    }

    public boolean isStandardError() {
        return descriptor == STANDARD_ERROR;
    }

    public boolean isFile() {
        return descriptor == NOT_STANDARD;
    }

    public boolean isTerminal() throws IOException {
        if (descriptor != NOT_STANDARD) {
            return terminalRows().isPresent();
        }
        // A pipe that is named through /dev/fd has no real path.
        try {
            return RawArguments.path(name).toRealPath().toString().matches("/dev/(tty.*|pts/.*|console)");
        } catch (NoSuchFileException e) {
            return false;
        }
    }

    public OptionalInt terminalRows() {
        return descriptor == NOT_STANDARD ? OptionalInt.empty() : Launcher.terminalRows(descriptor);
    }

    @Override
    public void close() throws IOException {
        if (file != null) {
            file.close();
        }
    }
}
