package dev.dowse.cli.session;

import dev.dowse.Catalog;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** LTTng's ways to name events and to filter them, as dowse's own. */
final class LttngSyntax {
    private static final Map<String, String> CONTEXT =
            Map.of("procname", "comm", "pid", "pid", "tid", "tid", "cpu_id", "cpu");
    private static final Pattern CONTEXT_FIELD = Pattern.compile("\\$ctx\\.(\\w+)");
    private static final Pattern COMPARISON = Pattern.compile("([$\\w.]+)\\s*([=!])=\\s*\"((?:[^\"\\\\]|\\\\.)*)\"");

    /** The subsystems that globs skip: syscalls have their own events, and "ftrace" holds only ftrace's formats. */
    private static final Set<String> NOT_IN_GLOBS = Set.of("syscalls", "raw_syscalls", "ftrace");

    private LttngSyntax() {}

    static String userProbe(String place) {
        boolean isMarker = place.startsWith("sdt:");
        List<String> parts = List.of(place.replaceFirst("^(sdt|elf):", "").split("(?<!:):(?!:)", -1));
        if (parts.size() != (isMarker ? 3 : 2) || parts.contains("")) {
            throw new RequestException(
                    "'" + place + "' is no place to probe; give [elf:]PATH:FUNCTION or sdt:PATH:PROVIDER:MARKER");
        }
        return (isMarker ? "usdt:" : "uprobe:")
                + parts.stream()
                        .map(part -> part.matches("[^\\s,()]*") ? part : '"' + part + '"')
                        .collect(Collectors.joining(":"));
    }

    static String tracepoints(String name) {
        return findTracepoints(name)
                .orElseThrow(() -> new RequestException("no tracepoint matches '" + name
                        + "'; 'dowse list tracepoint:' lists them, and a syscall needs --syscall"));
    }

    /** The tracepoints that match a name. LTTng puts the subsystem in front of a name that does not begin with it. */
    static Optional<String> findTracepoints(String name) {
        if (name.contains(":")) {
            return Optional.of(name);
        }
        Predicate<String> matches =
                Pattern.compile(Pattern.quote(name).replace("*", "\\E.*\\Q")).asMatchPredicate();
        Map<String, List<Catalog.Entry>> subsystems = Catalog.ofHost().list("tracepoint:").stream()
                .filter(entry -> !name.contains("*") || !NOT_IN_GLOBS.contains(entry.object()))
                .collect(Collectors.groupingBy(Catalog.Entry::object, TreeMap::new, Collectors.toList()));
        List<String> found = new ArrayList<>();
        subsystems.forEach((subsystem, all) -> {
            List<String> some = all.stream()
                    .map(Catalog.Entry::name)
                    .filter(own -> matches.test(own) || matches.test(subsystem + "_" + own))
                    .toList();
            (some.size() == all.size() && some.size() > 1 ? List.of("*") : some)
                    .forEach(own -> found.add("tracepoint:" + subsystem + ":" + own));
        });
        return Optional.of(String.join(",", found)).filter(_ -> !found.isEmpty());
    }

    /** The list of events, with a filter on each. */
    static String filtered(String events, String filter) {
        List<EventSpec> all = EventSpec.parse(events);
        if (all.stream()
                .anyMatch(event -> (event instanceof EventSpec.Probe probe
                                && probe.filter().isPresent())
                        || (event instanceof EventSpec.Syscalls some
                                && some.filter().isPresent()))) {
            throw new RequestException("'" + events + "' has a filter of its own; join the two with &&");
        }
        String condition = " if " + condition(filter);
        // A comma in a list of values, or in a name, does not separate events.
        return all.size() == 1
                ? events + condition
                : events.replaceAll(",(?![^(]*\\))", Matcher.quoteReplacement(condition + ",")) + condition;
    }

    static String condition(String filter) {
        String named = CONTEXT_FIELD.matcher(filter).replaceAll(field -> {
            String own = CONTEXT.get(field.group(1));
            if (own == null) {
                throw new RequestException(
                        "a filter cannot use " + field.group() + "; it has $ctx.procname, pid, tid and cpu_id");
            }
            return Matcher.quoteReplacement("$" + own);
        });
        return COMPARISON.matcher(named).replaceAll(comparison -> Matcher.quoteReplacement(withoutStars(comparison)));
    }

    /**
     * Rewrites a comparison with a string. In LTTng's strings a star stands for anything, unless it follows a
     * backslash.
     */
    private static String withoutStars(MatchResult comparison) {
        String text = comparison.group(3);
        String marked = text.replaceAll("\\\\.", "--");
        int star = marked.indexOf('*');
        if (star >= 0 && star != text.length() - 1) {
            throw new RequestException(
                    "in a filter, a * can only end a string, as in \"web*\"; shorten \"" + text + "\"");
        }
        String plain = (star < 0 ? text : text.substring(0, star)).replace("\\*", "*");
        return star < 0
                ? comparison.group(1) + " " + comparison.group(2) + "= \"" + plain + "\""
                : (comparison.group(2).equals("!") ? "!" : "") + "startswith(" + comparison.group(1) + ", \"" + plain
                        + "\")";
    }
}
