package dev.dowse.capture.sources;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.abi.Abi;
import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Hook;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.capture.rings.Ticker;
import dev.dowse.decode.wire.NewCgroup;
import dev.dowse.event.Workload;
import dev.dowse.linux.proc.Cgroups;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.BpfMap;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.Scope;
import dev.dowse.plan.scope.CgroupChoice;
import dev.dowse.service.Workloads;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ObjLongConsumer;
import java.util.stream.Stream;

/**
 * Follows cgroups as they are made: it names them, and brings into scope those of the target that the hook could not
 * know; see cgroups.c. It has a thread of its own, since a runtime can be slow to answer.
 */
public final class CgroupSource implements Source {
    /** A pod's cgroup is made before its runtime lists the pod, so it is looked at again, ever more slowly. */
    private static final Duration FIRST_RETRY = Duration.ofMillis(20);

    private static final Duration LAST_RETRY = Duration.ofSeconds(20);

    private static final List<Hook> HOOKS =
            List.of(new Hook("cgroup_made", Skipped.PROCESSES), new Hook("cgroup_removed", Skipped.PROCESSES));

    private final Optional<CgroupChoice> choice;
    private final Workloads workloads;
    private final boolean namesWorkloads;
    private final Ticker thread;
    private final ObjLongConsumer<Task> joined;

    // Only the source's own thread uses these three fields, once the trace has begun.
    private final Map<Long, String> undecided = new LinkedHashMap<>();
    private Duration retry = FIRST_RETRY;
    private int round;

    /** Only the pump uses this field. */
    private long noticesLost;

    /** {@code joined} is told of each process that was running when its cgroup came into scope. */
    public CgroupSource(Scope scope, boolean namesWorkloads, Ticker thread, ObjLongConsumer<Task> joined) {
        this.choice = scope.cgroups();
        this.workloads = scope.workloads();
        this.namesWorkloads = namesWorkloads;
        this.thread = thread;
        this.joined = joined;
    }

    @Override
    public void prepare(BpfObject object) {
        HOOKS.forEach(hook -> hook.enable(object));
        object.resize("cgroups", choice.isPresent() ? Abi.MAX_CGROUPS : 1);
    }

    /** Attaches the hooks before it looks at the cgroups, so that none is made unseen. */
    @Override
    public void attach(BpfPrograms bpf) {
        bpf.own(thread);
        choice.flatMap(CgroupChoice::lastingPath).ifPresent(path -> await(bpf, path));
        HOOKS.forEach(hook -> hook.attach(bpf));
        workloads.expire();
        List<Cgroups.Node> all = Cgroups.all();
        all.forEach(cgroup -> workloads.add(cgroup.id(), cgroup.path()));
        choice.ifPresent(wanted -> Cgroups.visit("/", cgroup -> {
            if (wanted.takes(cgroup)) {
                admit(bpf.map("cgroups"), cgroup);
            }
        }));
        if (namesWorkloads) {
            all.stream()
                    .filter(cgroup -> choice.isEmpty() || choice.get().takes(cgroup))
                    .forEach(cgroup -> workloads.of(cgroup.id()));
        }
    }

    /** Has the hook take in a cgroup that is made at this path. */
    private void await(BpfPrograms bpf, String path) {
        ByteBuffer words = Memory.allocate(Abi.CGROUP_PATH_WORDS * Long.BYTES);
        byte[] text = workloads.inKernel(path).getBytes(UTF_8);
        if (text.length < words.capacity() - 1) {
            words.put(0, text);
            for (int at = 0; at < words.capacity(); at += Long.BYTES) {
                bpf.shared().setLong(Abi.Shared.LASTING_CGROUP + at, words.getLong(at));
            }
        }
    }

    /** Puts a cgroup in scope. False if it was there already. */
    private static boolean admit(BpfMap scope, Cgroups.Node cgroup) {
        ByteBuffer key = Memory.allocate(Long.BYTES).putLong(0, cgroup.id());
        if (scope.get(key, Memory.allocate(1))) {
            return false;
        }
        if (!scope.putIfRoom(key, Memory.allocate(1))) {
            throw new SystemException("the target has over " + Abi.MAX_CGROUPS + " cgroups; trace a part of it");
        }
        return true;
    }

    /** Takes the record of a new cgroup. The pump calls this. */
    public void made(BpfPrograms bpf, NewCgroup cgroup) {
        thread.after(Duration.ZERO, () -> {
            cgroup.path().ifPresent(path -> workloads.made(cgroup.id(), path));
            if (choice.isPresent() && !cgroup.isInScope()) {
                workloads.pathOf(cgroup.id()).ifPresent(path -> undecided.put(cgroup.id(), path));
                retry = FIRST_RETRY;
                decide(bpf, choice.get(), ++round);
            } else if (namesWorkloads) {
                workloads.of(cgroup.id());
            }
        });
    }

    /** Looks at all cgroups again if a record may have been lost. The pump calls this now and then. */
    public void review(BpfPrograms bpf) {
        long lost = bpf.shared().getLong(Abi.Shared.LOST_NOTICES);
        if (lost != noticesLost && choice.isPresent()) {
            noticesLost = lost;
            thread.after(Duration.ZERO, () -> {
                workloads.expire();
                Cgroups.all().stream()
                        .filter(choice.get()::takes)
                        .forEach(cgroup -> takeIn(bpf, cgroup.id(), cgroup.path()));
            });
        }
    }

    private void decide(BpfPrograms bpf, CgroupChoice wanted, int ofRound) {
        if (ofRound != round) {
            return;
        }
        workloads.expire();
        undecided.entrySet().removeIf(cgroup -> {
            Optional<Boolean> isWanted = wanted.judge().apply(cgroup.getValue());
            if (isWanted.orElse(false)) {
                takeIn(bpf, cgroup.getKey(), cgroup.getValue());
            }
            return isWanted.isPresent() || !Cgroups.exists(cgroup.getValue());
        });
        if (retry.compareTo(LAST_RETRY) < 0) {
            retry = retry.multipliedBy(2);
        } else if (workloads.inventory().failures().isEmpty()) {
            // A cgroup that no runtime has claimed by now is nobody's.
            undecided.clear();
        }
        if (!undecided.isEmpty()) {
            thread.after(retry, () -> decide(bpf, wanted, ofRound));
        }
    }

    /** Brings a cgroup into scope with those below it, and reports a gap if that comes after their programs' start. */
    private void takeIn(BpfPrograms bpf, long id, String path) {
        List<Cgroups.Node> present = new ArrayList<>();
        List<Cgroups.Node> admitted = new ArrayList<>();
        await(bpf, path);
        Cgroups.visit(path, cgroup -> {
            present.add(cgroup);
            if (admit(bpf.map("cgroups"), cgroup)) {
                admitted.add(cgroup);
            }
        });
        boolean isGone = present.isEmpty() || present.getFirst().id() != id;
        if ((isGone && runsPrograms(path))
                || admitted.stream().anyMatch(cgroup -> runsPrograms(cgroup.path()) && hasRun(cgroup))) {
            bpf.gap("the cgroup " + path + " had begun to run before it was known to be the target's");
        }
        for (Cgroups.Node cgroup : admitted) {
            if (namesWorkloads) {
                workloads.of(cgroup.id());
            }
            cgroup.processes().forEach(process -> joined.accept(process, cgroup.id()));
        }
        if (!admitted.isEmpty()) {
            Workload workload = workloads.locate(path).workload();
            bpf.notice("now also tracing "
                    + Stream.of("pod", "container", "unit")
                            .flatMap(part -> workload.part(part).map(name -> "the " + part + " " + name).stream())
                            .findFirst()
                            .orElse("the cgroup " + path));
        }
    }

    /** Outside its containers, a pod has only the process that holds its namespaces. */
    private boolean runsPrograms(String path) {
        Workload workload = workloads.locate(path).workload();
        return workload.pod().isEmpty() || workload.container().isPresent();
    }

    /** Whether a process has run there other than that of runc, crun or systemd, which prepares to execute the program. */
    private static boolean hasRun(Cgroups.Node cgroup) {
        boolean hasUsedCpu = cgroup.hasUsedCpu();
        List<Task> processes = cgroup.processes();
        return processes.isEmpty()
                ? hasUsedCpu && !cgroup.isPopulated()
                : processes.stream()
                        .anyMatch(process ->
                                process.hasExecuted() && !process.comm().startsWith("runc"));
    }

    @Override
    public void finish(BpfPrograms bpf) {
        thread.close();
    }
}
