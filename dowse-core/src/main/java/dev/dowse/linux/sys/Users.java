package dev.dowse.linux.sys;

import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.OptionalLong;

/** The system's user database, by way of the C library so that LDAP and the like work. */
public final class Users {
    private static final int PASSWD_SIZE = 48;
    private static final int PASSWD_UID = 16;

    public record Ids(int uid, int gid) {}

    private Users() {}

    public static OptionalLong uidOf(String name) {
        ByteBuffer entry = Memory.allocate(PASSWD_SIZE);
        ByteBuffer strings = Memory.allocate(1 << 16);
        ByteBuffer found = Memory.allocate(Long.BYTES);
        Libc.C.call("getpwnam_r", name, entry, strings, strings.capacity(), found);
        return found.getLong(0) == 0
                ? OptionalLong.empty()
                : OptionalLong.of(Integer.toUnsignedLong(entry.getInt(PASSWD_UID)));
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
