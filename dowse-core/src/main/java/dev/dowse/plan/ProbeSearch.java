package dev.dowse.plan;

import dev.dowse.linux.proc.Task;
import dev.dowse.plan.place.Inspection;
import dev.dowse.plan.place.Listings;
import dev.dowse.request.DebugFiles;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import java.util.List;
import java.util.OptionalInt;
import java.util.function.Consumer;

/** Finds what a pattern of {@code dowse list} means, without touching any process. */
public final class ProbeSearch {
    private ProbeSearch() {}

    /** {@code object} is the file's path. */
    public record Item(String object, Listings.Entry entry) {}

    public static List<Item> of(
            EventSpec.Probe pattern, boolean byLine, OptionalInt pid, DebugFiles debugFiles, Consumer<String> notices) {
        ObjectFinder finder =
                pid.isEmpty() ? ObjectFinder.forMachine() : ObjectFinder.forProcess(readable(pid.getAsInt()));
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

    private static Task readable(int pid) {
        Task process = new Task(pid).liveThread().orElseThrow(() -> Scope.ended(pid, true));
        if (process.text("maps").isEmpty()) {
            throw new RequestException(
                    "cannot read the mappings of process " + pid + "; run as its user or as root, or name no process");
        }
        return process;
    }
}
