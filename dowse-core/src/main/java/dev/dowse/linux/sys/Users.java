package dev.dowse.linux.sys;

import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;

/** The system's user database, by way of the C library so that LDAP and the like work. */
public final class Users {
    private static final int PASSWD_SIZE = 48;
    private static final int PASSWD_UID = 16;
    private static final int PASSWD_DIR = 32;

    public record Ids(int uid, int gid) {}

    private Users() {}

    public static OptionalLong uidOf(String name) {
        return lookUp("getpwnam_r", name, entry -> Integer.toUnsignedLong(entry.getInt(PASSWD_UID))).stream()
                .mapToLong(Long::longValue)
                .findFirst();
    }

    public static Optional<String> nameOf(int uid) {
        return lookUp("getpwuid_r", uid, entry -> Memory.stringAt(entry.getLong(0)));
    }

    public static Optional<Path> homeOf(int uid) {
        return lookUp("getpwuid_r", uid, entry -> Path.of(Memory.stringAt(entry.getLong(PASSWD_DIR))));
    }

    private static <T> Optional<T> lookUp(String function, Object key, Function<ByteBuffer, T> field) {
        ByteBuffer entry = Memory.allocate(PASSWD_SIZE);
        ByteBuffer strings = Memory.allocate(1 << 16);
        ByteBuffer found = Memory.allocate(Long.BYTES);
        try {
            Libc.C.call(function, key, entry, strings, strings.capacity(), found);
            return found.getLong(0) == 0 ? Optional.empty() : Optional.of(field.apply(entry));
        } finally {
            Reference.reachabilityFence(strings);
        }
    }

    static int effective() {
        return (int) Libc.C.call("geteuid");
    }

    /** The user who became root through sudo to run this process. */
    public static Optional<Ids> behindSudo() {
        try {
            return Optional.of(new Ids(idIn("SUDO_UID"), idIn("SUDO_GID"))).filter(_ -> effective() == 0);
        } catch (NumberFormatException e) {
            return Optional.empty();
        }
    }

    private static int idIn(String variable) {
        return Integer.parseUnsignedInt(System.getenv().getOrDefault(variable, ""));
    }
}
