package dev.dowse.plan;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.linux.proc.Task;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** What keeps a request, a host or a process from being patched, as far as that shows before the process is stopped. */
final class PatchObstacles {
    /** The clock sources that the vDSO reads without a syscall. */
    private static final Set<String> FAST_CLOCKS = Set.of("tsc", "kvm-clock", "hyperv_clocksource_tsc_page");

    private static final Set<String> SWITCHES = Set.of("swapcontext", "setcontext");
    private static final Set<String> TIMERS = Set.of("setitimer", "timer_create", "ualarm");
    private static final long PTRACE_AND_ADMIN = 1 << 19 | 1 << 21;
    private static final Path CLOCK = Path.of("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    private static final Pattern OFFSET_CLOCK = Pattern.compile("(?m)^monotonic(?! +0 +0$)");

    private final Set<String> imports = new HashSet<>();
    private boolean hasGo;
    private boolean mayPreempt;

    /** Reads the files of a process. */
    void add(ObjectFinder finder) {
        Set<String> seen = new HashSet<>();
        for (ObjectFinder.Found file : finder.all()) {
            if (seen.add(file.name())) {
                try (ElfFile elf = ElfFile.open(file.path(), file.name())) {
                    Set<String> own = elf.symbols().imports();
                    imports.addAll(own);
                    // A fiber that a handler has switched away from keeps its place where dowse cannot find it.
                    mayPreempt |= SWITCHES.stream().anyMatch(own::contains)
                            && TIMERS.stream().anyMatch(own::contains);
                    hasGo |= elf.hasSection(".go.buildinfo") || elf.hasSection(".gopclntab");
                } catch (BinaryException e) {
                    // What is no ELF file imports nothing.
                }
            }
        }
    }

    /** What any file of any of the processes imports. */
    Set<String> imports() {
        return imports;
    }

    Optional<String> inFiles() {
        return hasGo
                ? Optional.of("the target has code in Go")
                : Optional.of("the target may switch fibers on a timer's signal")
                        .filter(_ -> mayPreempt);
    }

    static Optional<String> in(Request request, Scope scope) {
        Map<String, Boolean> obstacles = new LinkedHashMap<>();
        obstacles.put(
                "the target is neither a command nor whole processes",
                !scope.isMarked() || !scope.tids().isEmpty());
        obstacles.put(
                "patches do not go with " + Setting.FOLLOW,
                request.targeting().children() == Request.Children.EVERYTHING);
        obstacles.put(
                "patches cannot leave out threads or processes",
                !request.targeting().comms().isEmpty() || scope.pids().stream().anyMatch(scope.excluded()::contains));
        obstacles.put("patches take no stacks", request.details().takesStacks());
        obstacles.put("patches take no context", !request.details().context().isEmpty());
        obstacles.put("patches do not go with a profile", request.mode() instanceof Mode.Profile);
        obstacles.put(
                "patches do not go with " + Setting.INSIDE,
                !request.selection().inside().isEmpty());
        obstacles.put(
                "patches do not go with " + Setting.GROUP_VALUES,
                !request.mode().groupValues().isEmpty());
        obstacles.put(
                "patches do not go with " + Setting.TRAMPOLINE,
                request.tuning().returns() == Request.Returns.TRAMPOLINE);
        obstacles.put("patching needs CAP_SYS_PTRACE and CAP_SYS_ADMIN", !hasCapabilities());
        obstacles.put("this host's clock can be read only by a syscall", !hasFastClock());
        obstacles.put(
                "dowse is in a time namespace",
                OFFSET_CLOCK.matcher(Task.self().text("timens_offsets")).find());
        return first(obstacles);
    }

    private static boolean hasCapabilities() {
        long effective =
                Long.parseUnsignedLong(Task.self().field("status", "CapEff").orElse("0"), 16);
        return (effective & PTRACE_AND_ADMIN) == PTRACE_AND_ADMIN;
    }

    private static boolean hasFastClock() {
        try {
            return FAST_CLOCKS.contains(Files.readString(CLOCK).strip());
        } catch (IOException e) {
            return false;
        }
    }

    static Optional<String> in(Task process, ObjectFinder finder) {
        Task self = Task.self();
        Task thread = process.liveThread().orElse(process);
        Map<String, Boolean> obstacles = new LinkedHashMap<>();
        obstacles.put("is dowse's own", process.equals(self));
        // The JDK's thread that waits for a child would take the child's first stop for its end.
        obstacles.put(
                "is a child of this JVM",
                finder.isRunning() && thread.field("status", "PPid").equals(Optional.of(Integer.toString(self.id()))));
        obstacles.put("has a debugger attached", isSet(thread, "TracerPid"));
        obstacles.put(
                "has a seccomp filter that dowse cannot read", isSet(thread, "Seccomp") && isSet(self, "Seccomp"));
        obstacles.put("is in another pid namespace", !thread.link("ns/pid").equals(self.link("ns/pid")));
        obstacles.put("is in another time namespace", !thread.link("ns/time").equals(self.link("ns/time")));
        obstacles.put(
                "generates code as it runs",
                finder.isRunning() && thread.writableCode().stream().anyMatch(code -> Task.isOwnMemory(code.path())));
        // The loader turns a shadow stack on only after a command has been patched.
        obstacles.put(
                "may get a shadow stack",
                !finder.isRunning()
                        && (self.hasShadowStack()
                                || thread.environment()
                                        .getOrDefault("GLIBC_TUNABLES", "")
                                        .matches("(?s).*[=,]SHSTK.*")));
        // Any other start-up runs the program's own code before its thread has an id, or has no syscall to stop at.
        obstacles.put("is not started by glibc's loader", !finder.isRunning() && !startsWithGlibc(finder.cLibrary()));
        return first(obstacles).map(reason -> "process " + process.id() + " " + reason);
    }

    private static boolean startsWithGlibc(List<ObjectFinder.Found> cLibrary) {
        return cLibrary.stream().anyMatch(file -> Loader.nameOf(file.name()).matches("libc(\\.so\\.6|-[0-9.]+\\.so)"));
    }

    private static boolean isSet(Task task, String field) {
        return !task.field("status", field).orElse("0").equals("0");
    }

    private static Optional<String> first(Map<String, Boolean> obstacles) {
        return obstacles.entrySet().stream()
                .filter(Map.Entry::getValue)
                .map(Map.Entry::getKey)
                .findFirst();
    }
}
