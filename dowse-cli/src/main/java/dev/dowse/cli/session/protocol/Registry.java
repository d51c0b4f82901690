package dev.dowse.cli.session.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.cli.console.Folders;
import dev.dowse.cli.session.definition.Definition;
import dev.dowse.cli.session.definition.SessionParser;
import dev.dowse.cli.session.definition.SessionText;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFileAttributes;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.UserPrincipal;
import java.util.List;
import java.util.Optional;

/**
 * The folder where one user's sessions are found. Each has a socket, a log, and its definition as it last was. A session
 * whose definition is there and whose socket does not answer has died.
 */
public final class Registry {
    private static final String STATE = ".session";
    private static final int LONGEST_SOCKET = 106;

    public interface Step<T> {
        T run() throws IOException;
    }

    private final Path folder;

    private Registry(Path folder) {
        this.folder = folder;
    }

    /** Makes the folder if need be. */
    public static Registry ofThisUser() throws IOException {
        Object uid = Files.getAttribute(Path.of("/proc/self/task"), "unix:uid");
        String runtime = System.getenv("XDG_RUNTIME_DIR");
        String usual = uid.equals(0) ? "/run/dowse" : runtime != null ? runtime + "/dowse" : "/tmp/dowse-" + uid;
        Path folder =
                Path.of(System.getenv().getOrDefault("DOWSE_SESSIONS", usual)).toAbsolutePath();
        PosixFileAttributes found;
        try {
            if (Files.notExists(folder)) {
                Files.createDirectories(folder, Folders.PRIVATE);
            }
            found = Files.readAttributes(folder, PosixFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
        } catch (IOException e) {
            throw new IOException(
                    "cannot keep sessions in " + folder + ": " + Folders.explain(e)
                            + "; name another folder in DOWSE_SESSIONS",
                    e);
        }
        if (!found.isDirectory()
                || !found.owner().equals(ownUser())
                || found.permissions().contains(PosixFilePermission.GROUP_WRITE)
                || found.permissions().contains(PosixFilePermission.OTHERS_WRITE)) {
            throw new IOException(
                    folder
                            + " must be a folder of this user's that nobody else can write in; mend it, or name another in DOWSE_SESSIONS");
        }
        return new Registry(folder);
    }

    static UserPrincipal ownUser() throws IOException {
        return Files.getOwner(Path.of("/proc/self/task"));
    }

    public Path folder() {
        return folder;
    }

    public List<String> names() {
        return Folders.names(folder).stream()
                .filter(name -> name.endsWith(STATE))
                .map(name -> name.substring(0, name.length() - STATE.length()))
                .toList();
    }

    /** The session that was made or chosen last; if that is gone and one is left, that one. */
    public Optional<String> current() {
        List<String> names = names();
        return read(folder.resolve("current"))
                .filter(names::contains)
                .or(() -> names.size() == 1 ? Optional.of(names.getFirst()) : Optional.empty());
    }

    public void choose(String name) throws IOException {
        Folders.replace(folder.resolve("current"), name);
    }

    /** The session of a name, or with no name the current session. */
    public Session find(Optional<String> wanted) {
        String name = wanted.or(this::current)
                .orElseThrow(() -> new RequestException(
                        names().isEmpty()
                                ? "there is no session; 'dowse session create NAME' makes one"
                                : "there is no current session; name one of " + String.join(", ", names())));
        if (!names().contains(name)) {
            throw new RequestException("there is no session '" + name + "'; "
                    + (names().isEmpty()
                            ? "'dowse session create " + name + "' makes it"
                            : "name one of " + String.join(", ", names())));
        }
        return new Session(this, name);
    }

    public UnixDomainSocketAddress socket(String name) {
        Path path = folder.resolve(name + ".socket");
        if (path.toString().getBytes(UTF_8).length > LONGEST_SOCKET) {
            throw new RequestException(
                    path + " is too long for a socket; give a shorter name, or a shorter folder in DOWSE_SESSIONS");
        }
        return UnixDomainSocketAddress.of(path);
    }

    Path log(String name) {
        return folder.resolve(name + ".log");
    }

    public boolean answers(String name) {
        try (SocketChannel _ = SocketChannel.open(socket(name))) {
            return true;
        } catch (IOException e) {
            return false;
        }
    }

    public Optional<Definition> lastKnown(String name) {
        return read(folder.resolve(name + STATE)).map(SessionParser::parse);
    }

    public void remember(Definition session) throws IOException {
        Folders.replace(folder.resolve(session.name() + STATE), SessionText.of(session));
    }

    /** Deletes a session's state, socket and log. Call it only within {@link #alone}. */
    public void forget(String name) throws IOException {
        for (Path file : List.of(folder.resolve(name + STATE), socket(name).getPath(), log(name))) {
            Files.deleteIfExists(file);
        }
    }

    /** Runs a step while no other process takes or gives up a name. */
    public <T> T alone(Step<T> step) throws IOException {
        try (FileChannel file =
                        FileChannel.open(folder.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                FileLock _ = file.lock()) {
            return step.run();
        }
    }

    private static Optional<String> read(Path file) {
        try {
            return Optional.of(Files.readString(file));
        } catch (IOException e) {
            return Optional.empty();
        }
    }
}
