package dev.dowse.linux.sys;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.ByteString;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.FileSystemException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Walks to an output one name at a time, and follows only the links that are {@linkplain FileStatus#isOurs ours}. The
 * kernel has such a rule too, but only for the last name, only in sticky folders, and it can be turned off.
 */
public final class TrustedLinks {
    private static final int MOST_LINKS = 40;
    private static final int CREATE_NEW = 0xc0;

    private final Path path;
    private final Deque<byte[]> names = new ArrayDeque<>();
    private int links;
    private boolean isNew;
    private boolean isDescriptor;

    /**
     * A place that has been reached. {@code isDescriptor} means that its name stands for a file that is open already,
     * as /dev/stdout does.
     */
    public record Reached(Descriptor place, boolean isNew, boolean isDescriptor) {}

    private TrustedLinks(Path path) {
        this.path = path;
    }

    /** Walks to a place, and gives a descriptor that only names it. */
    public static Descriptor reach(Path path) throws IOException {
        return new TrustedLinks(path).reach(false);
    }

    /** Like {@link #reach}, for a file, which is made if it is missing. */
    public static Reached file(Path path) throws IOException {
        TrustedLinks way = new TrustedLinks(path);
        Descriptor place = way.reach(true);
        return new Reached(place, way.isNew, way.isDescriptor);
    }

    private Descriptor reach(boolean creates) throws IOException {
        try {
            return walk(creates);
        } catch (SystemException e) {
            throw new FileSystemException(path.toString(), null, Errno.describe(e.errno()));
        }
    }

    /** The folder that holds a path, for making, renaming or removing that. */
    public static Descriptor above(Path path) throws IOException {
        return reach(path.resolveSibling("."));
    }

    private Descriptor walk(boolean creates) throws IOException {
        push(PathBytes.of(path));
        Descriptor here = Libc.openAt(null, path.isAbsolute() ? "/" : ".", Libc.O_PATH);
        while (!names.isEmpty()) {
            try (Descriptor folder = here) {
                byte[] name = names.pop();
                here = step(folder, name, creates && names.isEmpty());
            }
        }
        return here;
    }

    private Descriptor step(Descriptor folder, byte[] name, boolean creates) throws IOException {
        Descriptor next;
        try {
            next = Libc.openAt(folder, name, Libc.O_PATH | HostAbi.O_NOFOLLOW);
        } catch (SystemException e) {
            if (!creates || e.errno() != Errno.ENOENT) {
                throw e;
            }
            isNew = true;
            return Libc.openAt(folder, name, CREATE_NEW);
        }
        FileStatus status = FileStatus.of(next);
        if (!status.isLink()) {
            return next;
        }
        try (Descriptor link = next) {
            // Links in /proc are the kernel's, and some, such as those to pipes, cannot be followed by their text.
            if (status.isInProc()) {
                isDescriptor = names.isEmpty();
                return Libc.openAt(folder, name, Libc.O_PATH);
            }
            if (!status.isOurs()) {
                throw refusal("'" + new String(name, UTF_8) + "' is a link that user "
                        + Integer.toUnsignedString(status.owner()) + " made");
            }
            if (++links > MOST_LINKS) {
                throw refusal("Too many levels of symbolic links");
            }
            ByteBuffer text = Memory.allocate(Libc.PAGE_SIZE);
            byte[] target =
                    new byte[Libc.C.check("read a link", "readlinkat", link.number(), "", text, text.capacity())];
            text.get(0, target);
            push(target);
            return Libc.openAt(folder, target[0] == '/' ? "/" : ".", Libc.O_PATH);
        }
    }

    private void push(byte[] text) {
        ByteStrings.split(ByteString.copyFrom(text), '/').reversed().stream()
                .filter(name -> !name.isEmpty())
                .forEach(name -> names.push(name.toByteArray()));
    }

    private IOException refusal(String reason) {
        return new FileSystemException(path.toString(), null, reason);
    }
}
