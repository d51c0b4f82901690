package dev.dowse.stage.select;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.event.Event;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.plan.SyscallChoice;
import dev.dowse.plan.place.Glob;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import dev.dowse.stage.summary.Subject;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Which of a recording's syscalls, probes and faults a request's events name. A request with no events names them all.
 */
final class EventChoice {
    /** The spans of a recording have this many subjects only if it was rotated, and then the old ones are gone. */
    private static final int MOST_SUBJECTS = 1 << 18;

    private final List<EventSpec> events;
    private final Set<String> syscalls = new HashSet<>();
    private final BitSet syscallIds;
    private final IdentityHashMap<Object, Boolean> verdicts = new IdentityHashMap<>();
    private final Set<EventSpec.Probe> unmatched = new LinkedHashSet<>();

    EventChoice(List<EventSpec> events) {
        this.events = events.stream()
                .map(event -> event instanceof EventSpec.Between between ? between.asCall() : event)
                .toList();
        List<EventSpec.Syscalls> patterns = new ArrayList<>();
        for (EventSpec event : this.events) {
            if (event instanceof EventSpec.Syscalls pattern) {
                if (pattern.filter().isPresent()) {
                    throw new RequestException("a filter runs as a syscall is made; give '" + pattern.pattern()
                            + "' without one, or use " + Setting.ERRORS + " or " + Setting.MIN_DURATION);
                }
                patterns.add(pattern);
            } else if (event instanceof EventSpec.Probe probe) {
                if (!probe.showsParameters() || probe.filter().isPresent()) {
                    throw new RequestException("a recording has only the values that were recorded; give '"
                            + probe.object() + ":" + probe.where() + "' without a list or a filter");
                }
                unmatched.add(probe);
            }
        }
        syscallIds = SyscallChoice.of(patterns, false);
        if (!syscallIds.isEmpty()) {
            SyscallTable.get().entries().stream()
                    .filter(entry -> syscallIds.get(entry.id()))
                    .forEach(entry -> syscalls.add(entry.name()));
        }
    }

    boolean takes(Event.Fault fault) {
        return events.isEmpty() || events.contains(new EventSpec.Faults(fault.major()));
    }

    boolean takes(SpanView span) {
        if (events.isEmpty()) {
            return true;
        }
        Boolean verdict = verdicts.get(span.subject());
        if (verdict == null) {
            if (verdicts.size() == MOST_SUBJECTS) {
                verdicts.clear();
            }
            Label object = span.object();
            verdict = object == null ? takesSyscall(span.name().text()) : takesProbe(span, object);
            verdicts.put(span.subject(), verdict);
        }
        return verdict;
    }

    /** Whether a syscall is chosen. A syscall that the tables lack goes by its number. */
    private boolean takesSyscall(String name) {
        return syscalls.contains(name)
                || (name.matches("syscall_\\d{1,10}")
                        && syscallIds.get((int)
                                Math.min(Long.parseLong(name.substring(name.indexOf('_') + 1)), Abi.OTHER_SYSCALLS)));
    }

    private boolean takesProbe(SpanView span, Label object) {
        List<EventSpec> matching = events.stream()
                .filter(event -> event instanceof EventSpec.Probe probe
                        && Subject.kindOf(probe.kind()) == span.kind()
                        && names(probe.object(), object)
                        && isAt(probe.where(), span.name().text()))
                .toList();
        matching.forEach(unmatched::remove);
        return !matching.isEmpty();
    }

    /** The files are elsewhere, so a path that is not absolute can only be matched by its last part. */
    private static boolean names(String wanted, Label object) {
        String path = object.text();
        Predicate<String> file = Glob.matcher(wanted.substring(wanted.lastIndexOf('/') + 1));
        return file.test(path.substring(path.lastIndexOf('/') + 1))
                || file.test(object.shortName().text());
    }

    /** As when tracing, a function can go without its qualifiers, and a marker without its provider. */
    private static boolean isAt(String wanted, String name) {
        return Stream.of("", "*:", "*.", "*/")
                .anyMatch(prefix -> Glob.matcher(prefix + wanted).test(name));
    }

    /** The requested probes that have matched nothing so far. */
    List<String> unmatched() {
        return unmatched.stream()
                .map(probe -> probe.object() + ":" + probe.where())
                .toList();
    }
}
