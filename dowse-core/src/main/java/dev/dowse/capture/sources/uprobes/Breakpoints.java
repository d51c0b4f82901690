package dev.dowse.capture.sources.uprobes;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.FileId;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfLink;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.BpfProgram;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.PerfEvents;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.Uprobe;
import dev.dowse.plan.ProbedFile;
import dev.dowse.plan.Probes;
import dev.dowse.plan.Site;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Puts probes into files, by uprobe_multi links where the kernel has them and by one perf event each otherwise. */
final class Breakpoints {
    /** A number that no binding has, so the programs ignore its hits. */
    private static final int MUTE = -1;

    private static final Set<Integer> BAD_INSTRUCTION = Set.of(Errno.ENOTSUPP, Errno.EOPNOTSUPP, Errno.ENOEXEC);

    private static final String SITE = "site";
    private static final String RETURN = "return";
    private static final String PAUSE = "pause";

    private record Instruction(FileId file, long offset) {}

    private final BpfPrograms bpf;
    private final Guard guard;
    private final boolean links;
    private final boolean usesTrampoline;
    private final Set<Instruction> refused = ConcurrentHashMap.newKeySet();

    Breakpoints(BpfPrograms bpf, Guard guard, boolean links, Probes probes) {
        this.guard = guard;
        this.usesTrampoline = usesTrampoline(probes);
        this.bpf = bpf;
        this.links = links;
        guard.cover(probes.files());
    }

    static void prepare(BpfObject object, boolean links, Probes probes) {
        Consumer<String> enable = links ? object::enableForUprobeLinks : object::enable;
        enable.accept(prefix(links) + SITE);
        if (usesTrampoline(probes)) {
            enable.accept(prefix(links) + RETURN);
        }
        if (probes.areBound()) {
            enable.accept(prefix(links) + PAUSE);
        }
    }

    private static String prefix(boolean links) {
        return links ? "link_" : "perf_";
    }

    private static boolean usesTrampoline(Probes probes) {
        return probes.usesTrampoline() && probes.opensCalls();
    }

    boolean wasRefused(ProbedFile file, Site site) {
        return refused.contains(new Instruction(file.id(), site.offset()));
    }

    /**
     * Places probes whose hits count for a binding. {@code id} is a pid with links, a tid without, or 0 for everyone.
     */
    List<AutoCloseable> report(ProbedFile file, int id, int binding) {
        List<AutoCloseable> placed = place(file, uprobes(file.sites().stream(), binding), SITE, id);
        placed.addAll(place(
                file,
                uprobes(file.sites().stream().filter(site -> usesTrampoline && site.opensCalls()), binding),
                RETURN,
                id));
        return placed;
    }

    void inOwnProcess(Path file, List<Uprobe> uprobes) {
        (links ? Stream.of(uprobes) : uprobes.stream().map(List::of))
                .forEach(some -> bpf.own(attach(file, some, SITE, Task.self().id())));
    }

    /** Makes the process wait at the file's initialiser for as long as {@code number} is in the map of bindings. */
    void pauseAtLoad(ProbedFile file, int number) {
        long cookie = (long) number << Integer.SIZE | Abi.UNBOUND_UNTIL_LOADED;
        place(file, List.of(new Uprobe(file.initialiser().orElseThrow(), 0, cookie)), PAUSE, file.pid());
    }

    List<AutoCloseable> pause(ProbedFile file, int id) {
        return place(file, pauseSites(file), PAUSE, id);
    }

    /** Places a licence's guards, which are the file's pauses. */
    List<AutoCloseable> guard(ProbedFile file) {
        List<Uprobe> guards = file.pauses().stream()
                .map(pause -> new Uprobe(pause.offset(), 0, pause.cause()))
                .toList();
        return place(file, guards, PAUSE, file.pid());
    }

    boolean hasAllGuards(ProbedFile file) {
        return file.pauses().stream().noneMatch(pause -> refused.contains(new Instruction(file.id(), pause.offset())));
    }

    /**
     * Has the kernel replace the return address at an entry. It takes a perf event, because a link would do so in every
     * process that has a breakpoint there, as a child does.
     */
    AutoCloseable catchReturns(ProbedFile file, Site entry, BpfProgram program) {
        Uprobe uprobe = new Uprobe(entry.offset(), 0, (long) Abi.BINDING_EVERYONE << Integer.SIZE | entry.index());
        return guard.of(file)
                .place(path ->
                        program.attach(PerfEvents.uprobe(path, uprobe, true, file.pid()), uprobe.cookie())::close);
    }

    /** Makes links that report nothing, and make the kernel place the breakpoints in a process, or in all. */
    List<AutoCloseable> keepInProcess(ProbedFile file, int pid) {
        return place(file, allSites(file), SITE, pid);
    }

    /** Like {@link #keepInProcess}, but for the process of any thread, which only perf events can name. */
    List<AutoCloseable> keepInThread(ProbedFile file, int tid) {
        return usable(file, allSites(file)).stream()
                .map(site -> guard.of(file).place(path -> PerfEvents.uprobe(path, site, false, tid)::close))
                .toList();
    }

    private static List<Uprobe> uprobes(Stream<Site> sites, int binding) {
        return sites.map(site ->
                        new Uprobe(site.offset(), site.semaphore(), (long) binding << Integer.SIZE | site.index()))
                .toList();
    }

    private List<Uprobe> pauseSites(ProbedFile file) {
        // A link outlasts its thread. With perf events, a thread that is paused at a breakpoint locks it against
        // changes.
        return file.pauses().stream()
                .filter(pause -> links
                        ? pause.cause() == Abi.UNBOUND_BEFORE_EXEC
                        : file.sites().stream().noneMatch(site -> site.offset() == pause.offset()))
                .map(pause -> new Uprobe(pause.offset(), 0, pause.cause()))
                .toList();
    }

    private List<Uprobe> allSites(ProbedFile file) {
        return Stream.concat(uprobes(file.sites().stream(), MUTE).stream(), pauseSites(file).stream())
                .map(site -> new Uprobe(site.offset(), site.semaphore(), (long) MUTE << Integer.SIZE))
                .distinct()
                .toList();
    }

    private List<Uprobe> usable(ProbedFile file, List<Uprobe> sites) {
        return sites.stream()
                .filter(site -> !refused.contains(new Instruction(file.id(), site.offset())))
                .toList();
    }

    private List<AutoCloseable> place(ProbedFile file, List<Uprobe> wanted, String program, int id) {
        List<Uprobe> sites = usable(file, wanted);
        List<AutoCloseable> placed = new ArrayList<>();
        if (sites.size() == 1 || (links && !sites.isEmpty())) {
            try {
                placed.add(guard.of(file).place(path -> attach(path, sites, program, id)::close));
                return placed;
            } catch (SystemException e) {
                if (!BAD_INSTRUCTION.contains(e.errno())) {
                    throw e;
                }
            }
        }
        if (sites.size() == 1) {
            refused.add(new Instruction(file.id(), sites.getFirst().offset()));
        } else if (sites.size() > 1) {
            // A link fails as a whole, so halving is also how its bad sites are found.
            placed.addAll(place(file, sites.subList(0, sites.size() / 2), program, id));
            placed.addAll(place(file, sites.subList(sites.size() / 2, sites.size()), program, id));
        }
        return placed;
    }

    private BpfLink attach(Path file, List<Uprobe> sites, String name, int id) {
        BpfProgram program = bpf.program(prefix(links) + name);
        return links
                ? program.attachUprobes(file, sites, name.equals(RETURN), id)
                : program.attach(
                        PerfEvents.uprobe(file, sites.getFirst(), name.equals(RETURN), id),
                        sites.getFirst().cookie());
    }
}
