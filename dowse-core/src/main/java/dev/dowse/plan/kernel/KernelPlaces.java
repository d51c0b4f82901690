package dev.dowse.plan.kernel;

import dev.dowse.linux.kernel.Tracefs;
import dev.dowse.linux.sys.PerfEvents;
import dev.dowse.plan.place.Glob;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import dev.dowse.wording.Suggestions;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the tracepoints and kernel functions that an event names. */
public final class KernelPlaces {
    private final KernelTypes types = new KernelTypes();
    private @Nullable SortedSet<String> functions;

    /** The places that a probe names; throws {@link RequestException} if there are none. */
    public List<KernelPlace> find(EventSpec.Probe spec) {
        return spec.kind() == EventSpec.Probe.Kind.TRACEPOINT ? tracepoints(spec) : functions(spec);
    }

    private List<KernelPlace> tracepoints(EventSpec.Probe spec) {
        try (Tracefs tracefs = new Tracefs()) {
            List<String> subsystems = tracefs.subsystems().stream()
                    .filter(Glob.matcher(spec.object()))
                    .toList();
            if (subsystems.isEmpty()) {
                throw new RequestException("there is no kind of event or subsystem of tracepoints named '"
                        + spec.object() + "'; "
                        + Suggestions.orElse(
                                spec.object(),
                                Stream.concat(
                                                tracefs.subsystems().stream(),
                                                Stream.of(
                                                        "call",
                                                        "uprobe",
                                                        "uretprobe",
                                                        "usdt",
                                                        "kprobe",
                                                        "kretprobe",
                                                        "tracepoint",
                                                        "fault"))
                                        .toList(),
                                "for a function write call:" + spec.object() + ":" + spec.where()));
            }
            List<KernelPlace> found = new ArrayList<>();
            List<String> names = new ArrayList<>();
            for (String subsystem : subsystems) {
                List<String> own = tracefs.names(subsystem);
                names.addAll(own);
                own.stream()
                        .filter(Glob.matcher(spec.where()))
                        .forEach(name ->
                                found.add(new Tracepoint(subsystem, name, tracefs.format(subsystem, name), types)));
            }
            if (found.isEmpty()) {
                throw new RequestException("no tracepoint matches '" + spec.object() + ":" + spec.where() + "'; "
                        + Suggestions.orElse(
                                spec.where(), names, Setting.LIST.with("tracepoint:" + spec.object()) + " shows them"));
            }
            return found;
        }
    }

    private List<KernelPlace> functions(EventSpec.Probe spec) {
        if (!PerfEvents.hasKprobes()) {
            throw new RequestException("this kernel has no kprobes; use a tracepoint ("
                    + Setting.LIST.with("tracepoint:") + " shows them)," + " or a kernel with CONFIG_KPROBE_EVENTS");
        }
        if (functions == null) {
            functions = KernelFunction.names();
        }
        boolean returns = spec.kind() == EventSpec.Probe.Kind.KRETPROBE;
        List<KernelPlace> found = functions.stream()
                .filter(Glob.matcher(spec.where()))
                .<KernelPlace>map(name -> new KernelFunction(name, returns, types))
                .toList();
        if (found.isEmpty()) {
            throw new RequestException("no function of the kernel matches '" + spec.where() + "'; "
                    + Suggestions.orElse(
                            spec.where(), functions, "it may be inlined, or in a module that is not loaded"));
        }
        return found;
    }
}
