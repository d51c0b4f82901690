package dev.dowse.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.launcher.Launcher;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import org.jspecify.annotations.Nullable;

/** Stands behind {@code System.out}, which would not tell a full disk from a reader that has seen enough. */
public final class StandardOutput extends OutputStream {
    private final OutputStream out = Launcher.streamTo(1);
    private volatile @Nullable IOException failure;

    public static StandardOutput install() {
        StandardOutput stream = new StandardOutput();
        System.setOut(new PrintStream(stream, true, UTF_8));
        return stream;
    }

    @Override
    public void write(int octet) throws IOException {
        write(new byte[] {(byte) octet}, 0, 1);
    }

    @Override
    public void write(byte[] bytes, int offset, int length) throws IOException {
        try {
            out.write(bytes, offset, length);
        } catch (IOException e) {
            failure = e;
            throw e;
        }
    }

    @Override
    public void close() throws IOException {
        out.close();
    }

    /** Reports a failed write, and returns whether there was one. A reader that has left is no failure. */
    public boolean reportFailure() {
        IOException last = failure;
        if (last == null || Launcher.hasReaderLeft(last)) {
            return false;
        }
        Messages.say("cannot write to standard output: " + last.getMessage() + "; send it elsewhere");
        return true;
    }
}
