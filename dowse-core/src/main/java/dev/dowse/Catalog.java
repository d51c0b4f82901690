package dev.dowse;

import dev.dowse.event.SourceLine;
import dev.dowse.linux.proc.Task;
import dev.dowse.plan.ProbeSearch;
import dev.dowse.plan.Scope;
import dev.dowse.plan.kernel.KernelPlace;
import dev.dowse.plan.kernel.KernelPlaces;
import dev.dowse.plan.place.Listings;
import dev.dowse.request.DebugFiles;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Consumer;

/** What can be probed in a program or library. Looking needs no privileges and touches no process. It is immutable. */
public final class Catalog {
    private final Optional<Target> target;
    private final DebugFiles debugFiles;
    private final Consumer<String> notices;

    /**
     * A function, a line, a USDT marker or a tracepoint.
     *
     * @param event what to give to {@link Request.Builder#event} to probe it
     * @param signature of a function or a marker, if its types are known
     * @param variables the variables in reach on a line
     */
    public record Entry(
            String event,
            String object,
            String name,
            Optional<String> signature,
            Optional<SourceLine> line,
            List<String> variables) {
        public Entry {
            variables = List.copyOf(variables);
        }
    }

    private Catalog(Optional<Target> target, DebugFiles debugFiles, Consumer<String> notices) {
        this.target = target;
        this.debugFiles = debugFiles;
        this.notices = notices;
    }

    /** A catalog in which short names mean the files that a program started here would use. */
    public static Catalog ofHost() {
        return new Catalog(Optional.empty(), DebugFiles.USUAL, Output::log);
    }

    /** A catalog in which short names mean the files that this process uses. */
    public static Catalog ofProcess(int pid) {
        return of(Target.process(pid));
    }

    /** A catalog in which short names mean the files that a target's processes use. */
    public static Catalog of(Target target) {
        return new Catalog(Optional.of(target), DebugFiles.USUAL, Output::log);
    }

    public Catalog withDebugFiles(DebugFiles where) {
        return new Catalog(target, where, notices);
    }

    /** Sets who is told of what could not be read; by default the logger {@code dev.dowse}. */
    public Catalog withNotices(Consumer<String> receiver) {
        return new Catalog(target, debugFiles, receiver);
    }

    /**
     * The functions of {@code OBJECT[:GLOB]}, the lines of {@code OBJECT:FILE[:FROM-TO]}, or the markers of {@code
     * usdt:OBJECT[:PROVIDER:NAME]}; or what the kernel has of {@code tracepoint:[SUBSYSTEM[:GLOB]]}, which takes
     * root, or of {@code kprobe:[GLOB]}.
     *
     * @throws RequestException if there are none
     */
    public List<Entry> list(String pattern) {
        return list(pattern, false);
    }

    /** Like {@link #list}, but gives the lines of functions. */
    public List<Entry> listLines(String pattern) {
        return list(pattern, true);
    }

    private List<Entry> list(String pattern, boolean byLine) {
        EventSpec.Probe probe = EventSpec.Probe.pattern(pattern);
        if (probe.kind().isInKernel()) {
            return TraceException.guard(() -> new KernelPlaces().find(probe)).stream()
                    .map(place -> entry(probe, place))
                    .toList();
        }
        return TraceException.guard(() -> ProbeSearch.of(probe, byLine, processes(), debugFiles, notices)).stream()
                .map(item -> entry(probe, item))
                .toList();
    }

    private List<Task> processes() {
        List<Task> found = target.map(
                        some -> Scope.processesOf(Request.builder().target(some).build()))
                .orElse(List.of());
        if (found.isEmpty() && target.filter(Target.Service.class::isInstance).isPresent()) {
            throw new RequestException("the target has no process whose files could be listed; start it first");
        }
        return found;
    }

    private static Entry entry(EventSpec.Probe pattern, ProbeSearch.Item item) {
        Listings.Entry entry = item.entry();
        boolean isMarker = pattern.kind() == EventSpec.Probe.Kind.USDT;
        return new Entry(
                (isMarker ? "usdt:" : "uprobe:") + quoted(pattern.object()) + ":" + quoted(entry.where()),
                item.object(),
                entry.place().name(),
                entry.signature(),
                entry.place().source().map(line -> new SourceLine(line.file(), line.line(), line.function())),
                entry.variables());
    }

    private static Entry entry(EventSpec.Probe pattern, KernelPlace place) {
        String kind = pattern.kind().name().toLowerCase(Locale.ROOT) + ":";
        String subsystem = pattern.kind() == EventSpec.Probe.Kind.TRACEPOINT ? place.object() + ":" : "";
        return new Entry(
                kind + subsystem + place.name(),
                place.object(),
                place.name(),
                place.signature(),
                Optional.empty(),
                List.of());
    }

    private static String quoted(String part) {
        return part.chars().anyMatch(c -> " ,()".indexOf(c) >= 0) ? '"' + part + '"' : part;
    }
}
