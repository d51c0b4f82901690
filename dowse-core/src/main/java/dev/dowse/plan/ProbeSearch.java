package dev.dowse.plan;

import dev.dowse.linux.proc.Task;
import dev.dowse.plan.place.Inspection;
import dev.dowse.plan.place.Listings;
import dev.dowse.request.DebugFiles;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import java.util.List;
import java.util.function.Consumer;

/** Finds what a pattern of {@code dowse list} means, without touching any process. */
public final class ProbeSearch {
    private ProbeSearch() {}

    /** {@code object} is the file's path. */
    public record Item(String object, Listings.Entry entry) {}

    /** Short names mean the files that {@code processes} use, or with none of those the machine's. */
    public static List<Item> of(
            EventSpec.Probe pattern,
            boolean byLine,
            List<Task> processes,
            DebugFiles debugFiles,
            Consumer<String> notices) {
        List<ObjectFinder> finders = processes.isEmpty()
                ? List.of(ObjectFinder.forMachine())
                : processes.stream()
                        .map(ProbeSearch::readable)
                        .map(ObjectFinder::forProcess)
                        .toList();
        ObjectFinder finder = finders.stream()
                .filter(each -> each.find(pattern.object()).stream().anyMatch(ObjectFinder.Found::inUse))
                .findFirst()
                .orElse(finders.getFirst());
        ObjectFinder.Found found =
                finder.find(pattern.object()).stream().findFirst().orElseThrow(() -> finder.notFound(pattern.object()));
        try (Inspection file = finder.inspect(found.open(), debugFiles, true)) {
            Listings listings = new Listings(file);
            List<Listings.Entry> entries = pattern.kind() == EventSpec.Probe.Kind.USDT
                    ? listings.markers(pattern.where())
                    : listings.of(pattern.where(), byLine);
            file.notices().forEach(notices);
            return entries.stream().map(entry -> new Item(file.name(), entry)).toList();
        }
    }

    private static Task readable(Task process) {
        if (process.liveThread().orElse(process).text("maps").isEmpty()) {
            throw new RequestException("cannot read the mappings of process " + process.id()
                    + "; run as its user or as root, or name no process");
        }
        return process;
    }
}
