package dev.dowse.capture.sources.uprobes;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Features;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.ProbedFile;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.function.Supplier;

/**
 * One process's probes, which the kernel ties to one of its threads: the anchor; see anchors.h.
 *
 * <p>Perf events can name any thread, and are replaced for each new anchor. A link can only name the main thread, but
 * reports for the whole process even after that has ended; so it stays, and a new anchor only gets breakpoints that
 * keep the link's in place. Any thread may use it.
 */
final class Binding {
    /** Each perf event takes about 0.1 s to remove. */
    private static final int MOST_PERF_EVENTS = 64;

    private final BpfPrograms bpf;
    private final Breakpoints breakpoints;
    private final boolean links;
    private final AtomicInteger numbers;
    private final int pid;
    private final List<ProbedFile> files;
    private final Map<Integer, ProbedFile> waiting = new HashMap<>();
    private final boolean isSmall;

    /** The breakpoints and links that belong to the present anchor. */
    private final List<AutoCloseable> anchored = new ArrayList<>();

    private final List<Integer> replacedNumbers = new ArrayList<>();
    /** The links that report, and the sites that they leave out for now. */
    private final List<AutoCloseable> reporting = new ArrayList<>();

    private final Set<Integer> leftOut = new HashSet<>();

    private int anchor;
    private int number = Abi.BINDING_EVERYONE;

    Binding(
            BpfPrograms bpf,
            Breakpoints breakpoints,
            boolean links,
            AtomicInteger numbers,
            int pid,
            List<ProbedFile> files) {
        this.bpf = bpf;
        this.breakpoints = breakpoints;
        this.links = links;
        this.numbers = numbers;
        this.pid = pid;
        this.files = new ArrayList<>();
        for (ProbedFile file : files) {
            if (file.initialiser().isEmpty()) {
                this.files.add(file);
            } else {
                int key = numbers.incrementAndGet();
                waiting.put(key, file);
                bpf.map("bindings").put(key, pid);
                breakpoints.pauseAtLoad(file, key);
            }
        }
        this.isSmall = files.stream().mapToInt(file -> file.sites().size()).sum() <= MOST_PERF_EVENTS;
    }

    /** Places the sites of a file that the process has just loaded, and lets it go on. */
    synchronized void loaded(int key) {
        ProbedFile file = waiting.remove(key);
        if (file != null) {
            files.add(file);
            keep(breakpoints.report(file, links ? pid : anchor, number));
            bpf.map("bindings").remove(key);
        }
    }

    void bindToLiveThread() {
        bind(new Task(pid)::liveThread);
    }

    void bind(Supplier<Optional<Task>> choice) {
        retire(rebind(choice));
    }

    /**
     * Binds again with links that lack some sites, by their indexes. Pass the result to {@link #retire}, which makes
     * their breakpoints go.
     */
    synchronized Obsolete leaveOut(Set<Integer> sites) {
        leftOut.addAll(sites);
        List<AutoCloseable> links = List.copyOf(reporting);
        report(pid);
        return obsolete(links);
    }

    synchronized void putBack() {
        try {
            files.forEach(file -> breakpoints.report(only(file, leftOut::contains), pid, number));
        } catch (SystemException e) {
            if (e.errno() != Errno.ESRCH) {
                throw e;
            }
        }
        leftOut.clear();
    }

    private static ProbedFile only(ProbedFile file, IntPredicate isWanted) {
        return file.withSites(file.sites().stream()
                .filter(site -> isWanted.test(site.index()))
                .toList());
    }

    /** What a new binding has replaced. */
    record Obsolete(List<AutoCloseable> placed, List<Integer> numbers) {}

    private Obsolete obsolete(List<AutoCloseable> placed) {
        Obsolete obsolete = new Obsolete(placed, List.copyOf(replacedNumbers));
        replacedNumbers.clear();
        return obsolete;
    }

    /** Takes no lock, since the kernel waits here for threads that may be waiting for another change. */
    void retire(Obsolete obsolete) {
        bpf.release(obsolete.placed());
        obsolete.numbers().forEach(bpf.map("bindings")::remove);
    }

    private synchronized Obsolete rebind(Supplier<Optional<Task>> choice) {
        List<AutoCloseable> obsolete = new ArrayList<>();
        Task thread = choice.get().orElse(null);
        while (thread != null) {
            obsolete.addAll(anchored);
            anchored.clear();
            try {
                anchorAt(thread.id());
            } catch (SystemException e) {
                if (e.errno() != Errno.ESRCH) {
                    throw e;
                }
            }
            // The thread is checked afterwards: either this sees that the thread has ended, or its exit finds it to be
            // the anchor. A thread that calls exec also seems to end, and is found again as the main thread.
            thread = thread.isAlive() ? null : new Task(pid).liveThread().orElse(null);
        }
        return obsolete(obsolete);
    }

    private void anchorAt(int tid) {
        anchor = tid;
        boolean isFirst = number == Abi.BINDING_EVERYONE;
        if (isFirst || !links) {
            report(links ? pid : tid);
        }
        boolean everywhere = links && tid != pid && !isSmall;
        if (everywhere) {
            files.forEach(file -> breakpoints.keepInProcess(file, ProbedFile.EVERYONE));
            bpf.notice("the main thread of process " + pid + " has ended, so its breakpoints are now in every"
                    + " process that maps the probed files; only its own calls are shown");
        } else if (links && tid != pid) {
            files.forEach(file -> anchored.addAll(breakpoints.keepInThread(file, tid)));
        } else if (links && !isFirst) {
            files.forEach(file -> anchored.addAll(breakpoints.keepInProcess(file, pid)));
        }
        bpf.map("anchors").put(pid, everywhere ? Abi.ANCHOR_NOT_NEEDED : tid);

        // This comes last, because a thread that is paused has only now let go of its breakpoint.
        if ((isFirst || !links) && isSmall && Features.pauses()) {
            files.forEach(file -> tieToAnchor(breakpoints.pause(file, links ? pid : tid)));
        }
    }

    private void report(int id) {
        int next = numbers.incrementAndGet();
        reporting.clear();
        files.forEach(file -> keep(breakpoints.report(only(file, site -> !leftOut.contains(site)), id, next)));
        bpf.map("bindings").put(next, pid);
        if (number != Abi.BINDING_EVERYONE) {
            replacedNumbers.add(number);
        }
        number = next;
    }

    private void keep(List<AutoCloseable> placed) {
        (links ? reporting : anchored).addAll(placed);
    }

    /** Keeps perf events until the anchor changes. Links stay to the end of the trace. */
    private void tieToAnchor(List<AutoCloseable> placed) {
        if (!links) {
            anchored.addAll(placed);
        }
    }
}
