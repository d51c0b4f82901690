package dev.dowse.capture.rings;

/** What may be missing after the kernel has skipped a program. It counts skips, but does not say whose they were. */
public enum Skipped {
    SYSCALLS("a hook for syscalls"),
    PROCESSES("a hook for forks, execs or exits"),
    MAPPINGS("a hook for mappings"),
    SIGNALS("a hook for signals"),
    COUNTERS("a hook for threads' counters"),
    WAITS("a hook of the scheduler"),
    KERNEL_PROBES("a tracepoint's or kprobe's program");

    public final String reason;

    Skipped(String what) {
        this.reason = "the kernel skipped " + what + ", here or in another process";
    }

    /**
     * Whether a change to a process's mappings may have been missed. The hooks for syscalls and for exits report those
     * too.
     */
    boolean hidesMappings() {
        return this == MAPPINGS || this == SYSCALLS || this == PROCESSES;
    }
}
