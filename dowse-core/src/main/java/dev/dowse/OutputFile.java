package dev.dowse;

import dev.dowse.binary.elf.FileId;
import dev.dowse.launcher.OutputPath;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.DescriptorStream;
import dev.dowse.linux.sys.FileStatus;
import dev.dowse.linux.sys.TargetFiles;
import dev.dowse.linux.sys.TrustedLinks;
import dev.dowse.linux.sys.Users;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import java.io.Closeable;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * A file for an {@link Output} or a script. What is written there can hold the target's secrets, so it is private to
 * the user who runs this process, through sudo or not. Open it before the trace starts, and begin it afterwards: a
 * trace that is refused then leaves everything as it was.
 *
 * {@snippet :
 * try (OutputFile file = OutputFile.open(Path.of("trace.html"))) {
 *     file.keepApartFrom(request);
 *     try (Tracer tracer = Tracer.attach(request)) {
 *         tracer.writeTo(Output.html(file.begin(System.err::println)));
 *     }
 * }
 * }
 *
 * <p>A device, a FIFO, and a descriptor such as {@code /dev/stdout} are only written to: whoever set them up has chosen
 * their readers. No symbolic link is followed but those of root and of that user.
 */
public final class OutputFile implements Closeable {
    private static final byte[] ELF_MAGIC = {0x7f, 'E', 'L', 'F'};

    private final Path name;
    private final Descriptor place;
    private final FileStatus status;
    private final FileId id;
    private final boolean isReplaced;
    private final DescriptorStream stream;
    private boolean removeIfUnused;

    private OutputFile(Path name, TrustedLinks.Reached reached) throws IOException {
        this.name = name;
        place = reached.place();
        status = FileStatus.of(place);
        id = FileId.of(place.path());
        isReplaced = status.isPlain() && !reached.isDescriptor();
        removeIfUnused = reached.isNew();
        // No list of a target's programs, libraries and debug files is complete, since it can run or load any later.
        byte[] start = TargetFiles.startOf(place.path(), ELF_MAGIC.length);
        boolean isScript = start.length >= 2 && start[0] == '#' && start[1] == '!';
        if (isScript || Arrays.equals(start, ELF_MAGIC)) {
            throw refusal(isScript ? "a script" : "a program, a library or a debug file");
        }
        keepApartFrom(Inputs::ofThisProcess);
        // The file's owner could read on through an open descriptor, whatever were done to its mode.
        if (isReplaced && !reached.isNew() && !status.canBeMadePrivate()) {
            throw new RequestException(name + " belongs to user " + Integer.toUnsignedString(status.owner())
                    + ", who could read the output; give " + Setting.ANOTHER_PATH);
        }
        stream = DescriptorStream.appendingTo(place.path());
    }

    /**
     * Makes the file if it is missing, and otherwise changes nothing.
     *
     * @throws RequestException if it is a program, something that this process reads, or another user's
     */
    public static OutputFile open(Path file) throws IOException {
        TrustedLinks.Reached reached = TrustedLinks.file(file);
        try {
            return new OutputFile(file, reached);
        } catch (IOException | RuntimeException e) {
            reached.place().close();
            throw e;
        }
    }

    /**
     * Throws {@link RequestException} if the request names this file, or if a process that the request names has the
     * file open or was given it.
     */
    public void keepApartFrom(Request request) {
        // A target can well share the descriptor that this process was given for its output.
        if (isReplaced) {
            keepApartFrom(() -> Inputs.of(request));
        }
    }

    /** Throws {@link RequestException} if this file is a command's program, or is named in its arguments. */
    public void keepApartFrom(List<String> command) {
        if (isReplaced) {
            keepApartFrom(() -> Inputs.ofCommand(command));
        }
    }

    /** Throws {@link RequestException} if a script gives this file to {@code cat()}, as a string or as a parameter. */
    public void keepApartFrom(Script script) {
        keepApartFrom(() -> Inputs.of(script));
    }

    /**
     * Throws {@link RequestException} if this file is {@code input}, by whatever name. {@code role} is what the message
     * calls it, such as "the script".
     */
    public void keepApartFrom(Path input, String role) {
        keepApartFrom(() -> Stream.of(new Inputs.Input(input, role)));
    }

    private void keepApartFrom(Supplier<Stream<Inputs.Input>> inputs) {
        if (status.isPlain() && status.size() > 0) {
            Optional<Inputs.Input> same =
                    inputs.get().filter(input -> input.is(id)).findFirst();
            if (same.isPresent()) {
                throw refusal(same.get().role());
            }
        }
    }

    private RequestException refusal(String role) {
        return new RequestException(
                name + " is " + role + ", and the output would destroy it; give " + Setting.ANOTHER_PATH);
    }

    /**
     * Makes the file private, and empties it. {@code notices} is told if its file system cannot keep a mode or an
     * owner.
     */
    public OutputStream begin(Consumer<String> notices) throws IOException {
        removeIfUnused = false;
        if (isReplaced) {
            try {
                makePrivate();
            } catch (FileSystemException e) {
                notices.accept("cannot set the mode or the owner of " + name + "; check who can read it");
            }
            stream.truncate();
        }
        return stream;
    }

    private void makePrivate() throws IOException {
        Files.setPosixFilePermissions(place.path(), PosixFilePermissions.fromString("rw-------"));
        Optional<Users.Ids> user = Users.behindSudo();
        if (user.isPresent() && status.owner() == 0) {
            Files.setAttribute(place.path(), "unix:gid", user.get().gid());
            Files.setAttribute(place.path(), "unix:uid", user.get().uid());
        }
    }

    /** Removes a file that {@link #open} made, unless it was begun. */
    @Override
    public void close() throws IOException {
        try (place;
                stream) {
            if (removeIfUnused) {
                removeIfUnused = false;
                Path made = Files.isSymbolicLink(name) ? name.toRealPath() : name;
                try (OutputPath above = OutputPath.above(made)) {
                    Files.deleteIfExists(above.path().resolve(made.getFileName()));
                }
            }
        }
    }
}
