package dev.dowse.plan.scope;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.abi.Abi;
import dev.dowse.linux.proc.Task;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.wording.Suggestions;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds processes by their names. */
final class ProcessNames {
    private static final int MOST_LISTED = 20;

    private ProcessNames() {}

    /** The ids that a target's names stand for now, but for {@code viewers}, with those that it has itself. {@code remarks} is told which. */
    static Target.Running resolve(Target.Named target, Set<Integer> viewers, Consumer<String> remarks) {
        List<Task> candidates = Task.all().stream()
                .filter(process -> !Family.isOurs(process) && !viewers.contains(process.id()))
                .filter(process ->
                        !process.isKernelThread() && process.liveThread().isPresent())
                .toList();
        Set<Integer> pids = new LinkedHashSet<>();
        for (String name : target.names()) {
            List<Integer> found = candidates.stream()
                    .filter(process -> namesOf(process).anyMatch(name::equals) || hasCutName(process, name))
                    .map(Task::id)
                    .sorted()
                    .toList();
            if (found.isEmpty()) {
                Set<String> names =
                        candidates.stream().flatMap(ProcessNames::namesOf).collect(Collectors.toSet());
                throw new RequestException("no process is named '" + name + "'; "
                        + Suggestions.orElse(name, names, "'ps -e' lists those that run"));
            }
            remarks.accept("found " + name + ": " + (found.size() == 1 ? "process " : "processes ")
                    + found.stream().limit(MOST_LISTED).map(String::valueOf).collect(Collectors.joining(", "))
                    + (found.size() > MOST_LISTED ? " and " + (found.size() - MOST_LISTED) + " more" : ""));
            pids.addAll(found);
        }
        target.others().ifPresent(others -> pids.addAll(others.pids()));
        return new Target.Running(
                pids, target.others().map(Target.Running::tids).orElse(Set.of()));
    }

    /** The name that the kernel has for a process, and the names of its program's file and of its first argument. */
    private static Stream<String> namesOf(Task process) {
        Task thread = process.liveThread().orElse(process);
        String first = thread.text("cmdline").split("\0", 2)[0];
        return Stream.concat(
                Stream.of(process.comm()),
                Stream.concat(
                                thread.link("exe").stream().map(path -> path.replace(" (deleted)", "")),
                                // A first argument with spaces is a title that the process has given itself.
                                Stream.of(first).filter(path -> !path.contains(" ")))
                        .map(path -> path.substring(path.lastIndexOf('/') + 1)));
    }

    /** The kernel cuts a name to 15 bytes. A script's whole name is then only among its interpreter's arguments. */
    private static boolean hasCutName(Task process, String name) {
        String comm = process.comm();
        return comm.getBytes(UTF_8).length == Abi.COMM_SIZE - 1
                && name.startsWith(comm)
                && process.text("cmdline").contains(name + "\0");
    }
}
