package dev.dowse.plan;

import dev.dowse.request.EventSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import java.util.stream.Stream;

/** The likely reasons, where one is known, for which probes may never be hit. */
public final class SilentProbes {
    /** Markers that their program passes only when it has been told to. */
    private record Switch(String markers, String advice) {}

    private static final List<Switch> SWITCHES = List.of(
            new Switch("hotspot:method__(entry|return)", "start the JVM with -XX:+DTraceMethodProbes"),
            new Switch("hotspot:object__alloc", "start the JVM with -XX:+DTraceAllocProbes"),
            new Switch("hotspot:monitor__.*", "start the JVM with -XX:+DTraceMonitorProbes"),
            new Switch("ruby:c?method__(entry|return)", "enable a TracePoint in the program"),
            new Switch("php:(function|execute|compile__file)__(entry|return)", "start PHP with USE_ZEND_DTRACE=1"));

    /** Each message is due if none of its probes has been hit. */
    private final Map<String, List<Probe>> messages = new LinkedHashMap<>();

    /** Adds advice for a marker that needs to be switched on; any other probe is ignored. */
    void addIfSwitched(Probe probe) {
        SWITCHES.stream()
                .filter(known -> probe.kind() == EventSpec.Probe.Kind.USDT
                        && probe.name().text().matches(known.markers()))
                .forEach(known -> add(
                        "no event came from " + probe.name().text() + ", which is off until it is asked for; "
                                + known.advice(),
                        probe));
    }

    void addUnloaded(String file, List<Probe> probes) {
        probes.forEach(probe -> add(
                "no event came from " + file + ", which the target did not have at first and may never have loaded;"
                        + " give the path of the file that it uses, or follow its children",
                probe));
    }

    private void add(String message, Probe probe) {
        messages.computeIfAbsent(message, _ -> new ArrayList<>()).add(probe);
    }

    public Stream<String> explain(IntPredicate wasHit) {
        return messages.entrySet().stream()
                .filter(each -> each.getValue().stream().mapToInt(Probe::index).noneMatch(wasHit))
                .map(Map.Entry::getKey);
    }
}
