package dev.dowse.linux.sys;

/**
 * The numbers in Linux's and glibc's interfaces that depend on the processor. They are apart from {@code Architecture}
 * because that is built on the foreign calls and the ELF reader, which need them.
 */
public final class HostAbi {
    public static final String NAME = "x86-64";
    public static final int ELF_MACHINE = 62;
    /** What /etc/ld.so.cache marks this processor's libraries with. */
    public static final int LIBRARY_CACHE_FLAGS = 0x0303;

    /** In an unwind table, the column after those of the general registers. */
    static final int RETURN_ADDRESS_COLUMN = 16;

    // Syscalls from 424 on have one number on every processor.
    static final int SYS_FSTAT = 5;
    static final int SYS_FSTATFS = 138;
    static final int SYS_PERF_EVENT_OPEN = 298;
    static final int SYS_BPF = 321;
    static final int SYS_MEMBARRIER = 324;
    static final int SYS_STATX = 332;

    static final int O_NOFOLLOW = 0x20000;
    static final int EPOLL_EVENT_SIZE = 12;

    // Offsets in struct stat.
    static final int STAT_LINKS = 16;
    static final int STAT_MODE = 24;
    static final int STAT_OWNER = 28;

    private HostAbi() {}
}
