package dev.dowse.launcher;

import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.TrustedLinks;
import java.io.IOException;
import java.nio.file.Path;

/**
 * A place to write as root in folders that others control. It is reached through no symbolic link but those of root and
 * of the user who runs this process, through sudo or not, and stays the same place whatever is renamed afterwards.
 */
public final class OutputPath implements AutoCloseable {
    private final Descriptor place;

    private OutputPath(Descriptor place) {
        this.place = place;
    }

    /** The folder that holds a path, for making, renaming or removing that. */
    public static OutputPath above(Path path) throws IOException {
        return new OutputPath(TrustedLinks.above(path));
    }

    /** A path that leads to the place until this object is closed. */
    public Path path() {
        return place.path();
    }

    @Override
    public void close() {
        place.close();
    }
}
