package dev.dowse.export;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Workload;
import dev.dowse.export.model.Resource;
import dev.dowse.linux.proc.Task;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Finds the resource of one trace's events. Outside a container or a service of systemd, it is named as the process is. */
final class Services {
    private static final int MOST_PROCESSES = 8192;
    private static final String UNKNOWN = "unknown_service";

    private final Resources resources;
    private final TargetService target;
    private final Map<Integer, String> names = new HashMap<>();

    // Events come in runs from one service, and the lookup is too slow for each syscall.
    private Workload lastWorkload = Workload.NONE;
    private String lastName = UNKNOWN;
    private Resource last;

    Services(Resources resources, TargetService target) {
        this.resources = resources;
        this.target = target;
        this.last = resources.of(lastWorkload, lastName);
    }

    Resource of(Origin origin) {
        return of(origin.workload(), origin.pid(), origin.tid(), origin.comm());
    }

    /** {@code pid} is 0 for a sum of several processes. Without a workload of its own, an event has the target's. */
    Resource of(Optional<Workload> workload, int pid, int tid, String comm) {
        String name = pid == 0 ? target.name().orElse(UNKNOWN) : pid == tid ? comm : nameOf(pid, comm);
        Workload where = workload.orElse(target.workload());
        if (!name.equals(lastName) || !where.equals(lastWorkload)) {
            lastName = name;
            lastWorkload = where;
            // A unit that dowse is in too, such as ssh.service, is only where a program was started from.
            boolean isNamedByWorkload =
                    where.container().isPresent() || !where.unit().equals(target.tracersUnit());
            last = resources.of(
                    where, where.service().filter(_ -> isNamedByWorkload).orElse(name));
        }
        return last;
    }

    /** The resource of what is added up over several processes. */
    Resource ofSum(Optional<Workload> workload) {
        return of(workload, 0, 0, "");
    }

    private String nameOf(int pid, String threadName) {
        if (names.size() >= MOST_PROCESSES) {
            names.clear();
        }
        String name = names.computeIfAbsent(pid, _ -> new Task(pid).comm());
        return name.isEmpty() ? threadName : name;
    }

    /** A new process can have an old one's id, and a new program brings a new name. */
    void note(Event.Lifecycle change) {
        if (change instanceof Event.Fork fork) {
            names.remove(fork.child());
        } else if (change instanceof Event.Exec) {
            names.remove(change.origin().pid());
        }
    }
}
