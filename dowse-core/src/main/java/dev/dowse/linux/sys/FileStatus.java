package dev.dowse.linux.sys;

import java.nio.ByteBuffer;
import java.util.Set;

/**
 * What fstat(2) and fstatfs(2) say of an open file.
 *
 * @param stored the bytes that it takes in its file system, which are fewer than its size if it is sparse or compressed
 */
public record FileStatus(int mode, int owner, long links, long size, long stored, long fileSystem) {
    private static final int TYPE = 0xf000;
    private static final int FOLDER = 0x4000;
    private static final int REGULAR = 0x8000;
    private static final int LINK = 0xa000;
    private static final int SOCKET = 0xc000;
    private static final long PROC = 0x9fa0;
    private static final long OVERLAY = 0x794c7630;

    /** proc, sysfs, debugfs and tracefs, whose files call themselves regular but can wait, or never end. */
    private static final Set<Long> KERNELS_OWN = Set.of(PROC, 0x62656572L, 0x64626720L, 0x74726163L);

    public static FileStatus of(Descriptor file) {
        ByteBuffer status = Memory.allocate(144);
        Libc.C.check("examine a file", "syscall", HostAbi.SYS_FSTAT, file.number(), status);
        int mode = status.getInt(HostAbi.STAT_MODE);
        int owner = status.getInt(HostAbi.STAT_OWNER);
        long links = status.getLong(HostAbi.STAT_LINKS);
        long size = status.getLong(48);
        long stored = status.getLong(64) * 512;
        boolean knowsSystem = Libc.C.call("syscall", HostAbi.SYS_FSTATFS, file.number(), status) == 0;
        return new FileStatus(mode, owner, links, size, stored, knowsSystem ? status.getLong(0) : 0);
    }

    boolean isRegular() {
        return (mode & TYPE) == REGULAR;
    }

    /** Whether the file is a regular file that holds its bytes. */
    public boolean isPlain() {
        return isRegular() && !KERNELS_OWN.contains(fileSystem);
    }

    public boolean isProgram() {
        int anyMayRun = 0x49;
        return isPlain() && (mode & anyMayRun) != 0;
    }

    public boolean isFolder() {
        return (mode & TYPE) == FOLDER;
    }

    public boolean isSocket() {
        return (mode & TYPE) == SOCKET;
    }

    boolean isLink() {
        return (mode & TYPE) == LINK;
    }

    public boolean isInOverlay() {
        return fileSystem == OVERLAY;
    }

    boolean isInProc() {
        return fileSystem == PROC;
    }

    /** Whether the file is ours, and this process can change its mode. */
    public boolean canBeMadePrivate() {
        return Users.effective() == 0 ? isOurs() : owner == Users.effective();
    }

    /** Whether the file belongs to root, or to the user who runs this process, through sudo or not. */
    public boolean isOurs() {
        return owner == 0
                || owner == Users.effective()
                || Integer.toUnsignedString(owner).equals(System.getenv("SUDO_UID"));
    }
}
