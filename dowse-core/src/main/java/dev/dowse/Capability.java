package dev.dowse;

import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.SystemException;
import java.util.Arrays;
import java.util.List;

/** The capabilities that tracing uses, by their numbers in the kernel. */
enum Capability {
    BPF(39, "to load BPF programs"),
    PERFMON(38, "to attach them"),
    SYS_PTRACE(19, "for probes and stacks in other users' processes"),
    DAC_READ_SEARCH(2, "for programs and debug files that this user cannot read"),
    CHECKPOINT_RESTORE(40, "for probes and stacks in files that have been deleted or replaced"),
    LEASE(28, "to take probes out of another user's file before it is overwritten, and not just after"),
    KILL(5, "to let another user's process go on, once it has been stopped for moving its code"),
    DAC_OVERRIDE(1, "to take the breakpoints out of that code"),
    SYS_NICE(23, "for a profile to give way to its target, and on Linux 7 for fewer gaps in summaries and scripts"),
    SYSLOG(34, "for the names of the kernel's frames"),
    SYS_ADMIN(21, "to mount tracefs for tracepoints, and on some kernels for whatever uses a perf event"),
    SYS_CHROOT(18, "beside CAP_SYS_ADMIN, to read a container's files without keeping its mounts busy");

    private final int number;
    private final String use;

    Capability(int number, String use) {
        this.number = number;
        this.use = use;
    }

    String label() {
        return "CAP_" + name();
    }

    String use() {
        return use;
    }

    /** Whether nothing can be traced without this capability. */
    boolean isRequired() {
        return this == BPF || this == PERFMON;
    }

    /** The capabilities that this process has neither itself, nor as a part of a wider one. */
    static List<Capability> missing() {
        long held = Long.parseUnsignedLong(Task.self().field("status", "CapEff").orElse("0"), 16);
        return Arrays.stream(values())
                .filter(each -> !each.isIn(held) && !each.widest().isIn(held))
                .toList();
    }

    private boolean isIn(long set) {
        return (set >> number & 1) != 0;
    }

    private Capability widest() {
        return switch (this) {
            case BPF, PERFMON, CHECKPOINT_RESTORE -> SYS_ADMIN;
            case DAC_READ_SEARCH -> DAC_OVERRIDE;
            default -> this;
        };
    }

    static boolean hasEssential() {
        return missing().stream().noneMatch(Capability::isRequired);
    }

    static void requireEssential() {
        if (!hasEssential()) {
            throw new SystemException(
                    "tracing needs root, or the capabilities CAP_BPF and CAP_PERFMON; run it with sudo",
                    new SystemException("no privileges", Errno.EPERM));
        }
    }

    /** Without this check, the files of another user's process would only seem not to exist. */
    static void requireFilesOf(int pid) {
        Task thread = new Task(pid).liveThread().orElse(null);
        if (thread != null
                && thread.link("root").isEmpty()
                && thread.isAlive()
                && missing().contains(SYS_PTRACE)) {
            throw new SystemException(
                    "reading the files of process " + pid + " takes CAP_SYS_PTRACE; add that, or run it with sudo",
                    new SystemException("no privileges", Errno.EACCES));
        }
    }
}
