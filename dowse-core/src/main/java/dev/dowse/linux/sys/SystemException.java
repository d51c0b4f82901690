package dev.dowse.linux.sys;

/** Something that the kernel or a native library refused. The message is fit to show. */
public final class SystemException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int errno;

    public SystemException(String message) {
        super(message);
        this.errno = 0;
    }

    public SystemException(String message, int errno) {
        super(message + ": " + Errno.describe(errno));
        this.errno = errno;
    }

    public SystemException(String message, Throwable cause) {
        super(message, cause);
        this.errno = cause instanceof SystemException system ? system.errno : 0;
    }

    /** The failure's errno; zero if there was none. */
    public int errno() {
        return errno;
    }
}
