package dev.dowse;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.capture.load.Features;
import dev.dowse.capture.load.PerfHooks;
import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.linux.kernel.Preemption;
import dev.dowse.linux.kernel.Release;
import dev.dowse.linux.proc.Cgroups;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Lease;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.Libdw;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** What works on this machine, found by trying it on a short-lived child. */
public final class Host {
    /** What came of a check. */
    public enum State {
        WORKS,
        MISSING,
        /** The feature could not be tried, because something that it needs is missing. */
        UNTRIED
    }

    /**
     * One feature or privilege.
     *
     * @param required whether dowse is of little use without it
     * @param detail what was found; if it is missing, what that costs and how to mend it
     */
    public record Check(String name, boolean required, State state, String detail) {}

    private final List<Check> checks = new ArrayList<>();

    private Host() {}

    /**
     * Runs every check, which takes about a second. A capability that is not required has a check of its own only if it
     * is missing.
     */
    public static List<Check> check() {
        Host host = new Host();
        boolean privileged = host.checkCapabilities();
        boolean ready = host.attempt("libbpf", true, true, BpfObject::libbpfVersion);
        boolean readsElf = host.attempt("libelf", true, true, Host::readOwnProgram);
        ready &= host.attempt("kernel BTF", true, true, () -> {
            Features.requireKernelTypes();
            return "Linux " + System.getProperty("os.version");
        });
        boolean traces = host.attempt("system calls", true, ready && privileged, () -> trial("all", "syscalls"));
        boolean probes = host.attempt("uprobes", true, traces && readsElf, () -> trial("call:libc:malloc", "calls"));
        host.attempt("uprobe_multi links", false, probes, Host::links);
        host.attempt("BPF stacks", false, traces, Host::bpfStacks);
        host.attempt("unskipped hooks", false, traces, Host::hooks);
        host.attempt("overwritten files", false, probes, Host::leases);
        host.attempt("stacks", false, traces && readsElf, Host::stacks);
        host.attempt("page faults", false, traces, () -> trial("fault:all", "faults"));
        host.attempt(
                "cgroup v2",
                false,
                true,
                () -> Cgroups.mountPoint()
                        .map(folder -> "mounted on " + folder)
                        .orElseThrow(() ->
                                new SystemException(Setting.CGROUP + " needs it; run 'mount -t cgroup2 none FOLDER'")));
        return List.copyOf(host.checks);
    }

    private boolean checkCapabilities() {
        List<Capability> missing = Capability.missing();
        List<String> required = missing.stream()
                .filter(Capability::isRequired)
                .map(Capability::label)
                .toList();
        if (!required.isEmpty()) {
            String lack = "lacks " + String.join(" and ", required) + "; grant "
                    + (required.size() == 1 ? "it" : "them") + ", or run it with sudo";
            checks.add(new Check("privileges", true, State.MISSING, lack));
        } else {
            checks.add(new Check("privileges", true, State.WORKS, "may load BPF programs"));
        }
        missing.stream()
                .filter(each -> !each.isRequired())
                .forEach(each -> checks.add(new Check(each.label(), false, State.MISSING, "needed " + each.use())));
        return required.isEmpty();
    }

    private boolean attempt(String name, boolean required, boolean possible, Supplier<String> trial) {
        Check check;
        try {
            check = possible
                    ? new Check(name, required, State.WORKS, trial.get())
                    : new Check(name, required, State.UNTRIED, "needs what is missing above");
        } catch (SystemException | TraceException | RequestException | BinaryException e) {
            String detail =
                    String.valueOf(e.getMessage()).replace(Setting.HOST_CHECK + " checks this host", loadingAdvice());
            check = new Check(name, required, State.MISSING, detail);
        }
        checks.add(check);
        return check.state() == State.WORKS;
    }

    private static String loadingAdvice() {
        return "it takes Linux 6.1 or newer with CONFIG_BPF_EVENTS and CONFIG_FTRACE_SYSCALLS, no confidentiality"
                + " lockdown, and in a container --privileged; DOWSE_DEBUG=1 shows libbpf's log";
    }

    private static String readOwnProgram() {
        try (ElfFile java = ElfFile.open(Path.of("/proc/self/exe"), "the JVM's program")) {
            return "read " + java.dependencies().needed().size()
                    + " library names from the JVM's program, with elfutils 0." + Libdw.release();
        }
    }

    private static String stacks() {
        List<Stack> whole = new ArrayList<>();
        trial(Request.builder().userStacks(), "syscalls", event -> {
            if (event instanceof Event.Syscall call) {
                call.origin().stack().filter(stack -> stack.cut().isEmpty()).ifPresent(whole::add);
            }
        });
        if (whole.isEmpty()) {
            throw new SystemException("no stack in /bin/sh was whole; " + Setting.STACK_TRIAL + " shows why");
        }
        return "unwound " + whole.size() + " whole stacks in /bin/sh";
    }

    private static String trial(String event, String what) {
        return trial(Request.builder().event(event), what, ignored -> {});
    }

    private static String trial(Request.Builder request, String what, Consumer<Event> events) {
        try (Command shell = Command.of(List.of("/bin/sh", "-c", ":"));
                Tracer tracer = Tracer.launch(request.build(), shell)) {
            long seen = tracer.forEach(events).delivered();
            shell.waitFor();
            if (seen == 0) {
                throw new SystemException(
                        "attached, but saw no " + what + " in /bin/sh; check the kernel's log (dmesg)");
            }
            return "saw " + seen + " " + what + " in /bin/sh";
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new SystemException("the trial was interrupted; try again", e);
        }
    }

    private static String bpfStacks() {
        return Release.running().isAtLeast(6, 13)
                ? "this kernel shares them among a CPU's threads, which corrupts them; dowse's programs opt out"
                : "each thread has its own";
    }

    private static String hooks() {
        if (!Preemption.reachesTracepoints()) {
            return "this kernel does not preempt a hook, so it has no cause to skip one";
        }
        String hazard = "this kernel skips a raw hook while a thread is preempted in it";
        if (!PerfHooks.areUsed()) {
            throw new SystemException(hazard + ", which leaves gaps; run dowse with sudo, for tracefs and perf events");
        }
        return hazard + "; dowse uses perf events, which cost more";
    }

    private static String leases() {
        String hazard =
                "the kernel keeps a file's probes when it is overwritten, which can change what programs compute";
        try (Descriptor shell = Libc.openForReading(Path.of("/bin/sh"))) {
            if (!Lease.take(shell)) {
                throw new SystemException(hazard + ", and without a lease dowse takes them out only afterwards;"
                        + " that takes CAP_LEASE, fs.leases-enable and a local file system");
            }
        }
        return hazard + "; a lease makes the writer wait until they are out";
    }

    private static String links() {
        if (!Features.uprobeLinks()) {
            throw new SystemException("each probe takes about 0.1 s to detach; Linux 6.10 and newer have them");
        }
        return "many probes attach and detach at once";
    }
}
