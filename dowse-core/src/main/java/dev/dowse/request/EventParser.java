package dev.dowse.request;

import static java.util.Objects.requireNonNull;

import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The syntax of an event list. Double quotes protect a part that holds a colon, a comma or a parenthesis. */
final class EventParser {
    private static final Set<String> STRACE_QUALIFIERS =
            Set.of("signal", "status", "abbrev", "verbose", "raw", "read", "write", "inject", "fault", "quiet");

    private static final Map<String, EventSpec.Probe.Kind> PROBE_KINDS = Map.ofEntries(
            Map.entry("uprobe", EventSpec.Probe.Kind.UPROBE),
            Map.entry("u", EventSpec.Probe.Kind.UPROBE),
            Map.entry("uretprobe", EventSpec.Probe.Kind.URETPROBE),
            Map.entry("ur", EventSpec.Probe.Kind.URETPROBE),
            Map.entry("call", EventSpec.Probe.Kind.CALL),
            Map.entry("usdt", EventSpec.Probe.Kind.USDT),
            Map.entry("U", EventSpec.Probe.Kind.USDT),
            Map.entry("tracepoint", EventSpec.Probe.Kind.TRACEPOINT),
            Map.entry("t", EventSpec.Probe.Kind.TRACEPOINT),
            Map.entry("kprobe", EventSpec.Probe.Kind.KPROBE),
            Map.entry("k", EventSpec.Probe.Kind.KPROBE),
            Map.entry("kretprobe", EventSpec.Probe.Kind.KRETPROBE),
            Map.entry("kr", EventSpec.Probe.Kind.KRETPROBE));
    private static final Pattern NAMED = Pattern.compile("\\s*([^\\s=!<>\"'()]+)\\s*=(?!=)(.*)", Pattern.DOTALL);
    private static final Pattern FILTER = Pattern.compile("\\s+if\\b(.*)", Pattern.DOTALL);

    /** Two dots that are no part of a path, nor of an ellipsis. */
    private static final Pattern BETWEEN = Pattern.compile("(?<![/:.])\\.\\.(?![/.])");

    private final String text;

    EventParser(String text) {
        this.text = text;
    }

    List<EventSpec> parse() {
        String list = withoutQualifier(text.strip());
        // As in strace and perf, a leading ! applies to the whole list.
        boolean allExcluded = list.startsWith("!");
        List<EventSpec> events = new ArrayList<>();
        for (String item : split(list, ',')) {
            events.addAll(between(item.strip()).map(List::of).orElseGet(() -> parseItem(item.strip(), allExcluded)));
        }
        return List.copyOf(events);
    }

    private String withoutQualifier(String list) {
        String qualifier = list.substring(0, Math.max(0, list.indexOf('=')));
        if (qualifier.equals("trace") || qualifier.equals("t")) {
            return list.substring(qualifier.length() + 1);
        }
        if (STRACE_QUALIFIERS.contains(qualifier)) {
            throw error("strace's '" + qualifier + "=' is not an event; "
                    + switch (qualifier) {
                        case "status" -> "use " + Setting.FAILURES_ONLY + " or " + Setting.ERRORS;
                        case "read", "write" -> "use " + Setting.STRING_LIMIT + " to see more of each buffer";
                        default -> Setting.EVENT + " takes syscalls, probes, faults and requests";
                    });
        }
        return list;
    }

    /** Parses {@code START..END}. An end that names no kind of probe has the start's kind and object. */
    private Optional<EventSpec> between(String item) {
        Matcher dots = BETWEEN.matcher(item);
        int colon = item.indexOf(':');
        int at = colon < 0 || item.startsWith("/") ? -1 : indexOutsideQuotes(item, ':', colon + 1);
        do {
            at = at < 0 ? at : indexOutsideQuotes(item, '.', at + 1);
        } while (at >= 0 && !(dots.find(at) && dots.start() == at));
        if (at < 0) {
            return Optional.empty();
        }
        EventSpec.Probe start = hit(parseItem(item.substring(0, at).strip(), false));
        String rest = item.substring(dots.end()).strip();
        EventSpec.Probe end = hit(
                PROBE_KINDS.containsKey(split(rest, ':').getFirst()) && rest.contains(":")
                        ? parseItem(rest, false)
                        : List.of(probe(
                                start.kind(),
                                start.kind().isInKernel() && start.kind() != EventSpec.Probe.Kind.TRACEPOINT
                                        ? rest
                                        : '"' + start.object() + "\":" + rest)));
        if (!end.showsParameters() || end.filter().isPresent()) {
            throw error("the probe after '..' only ends the span; give the values and the filter before '..'");
        }
        return Optional.of(new EventSpec.Between(start, end));
    }

    private EventSpec.Probe hit(List<EventSpec> parsed) {
        if (parsed.getFirst() instanceof EventSpec.Probe probe && probe.kind() != EventSpec.Probe.Kind.CALL) {
            return probe;
        }
        throw error(
                "'..' joins two points, as in usdt:postgres:query__start..query__done; use uprobe: or uretprobe: for a function");
    }

    private List<EventSpec> parseItem(String item, boolean allExcluded) {
        boolean excluded = allExcluded || item.startsWith("!");
        String body = item.startsWith("!") ? item.substring(1) : item;
        if (body.isEmpty()) {
            throw error("an item is empty; name a syscall such as openat, or a probe such as call:libc:malloc");
        }
        Matcher filter = FILTER.matcher(body);
        String head = filter.find() ? body.substring(0, filter.start()) : body;
        Optional<EventSpec> requests = requests(body);
        if (requests.isPresent() && !excluded) {
            return List.of(requests.get());
        }
        int colon = head.indexOf(':');
        if ((colon < 0 && requests.isEmpty()) || body.startsWith("/")) {
            if (head.contains("(") && !body.startsWith("/")) {
                throw error("a syscall shows all its arguments, and takes no list; a filter starts with 'if'");
            }
            if (excluded && !head.equals(body)) {
                throw error(
                        "a syscall that is left out takes no filter; name it without '!', and turn the filter round");
            }
            return List.of(new EventSpec.Syscalls(
                    head,
                    excluded,
                    head.equals(body)
                            ? Optional.empty()
                            : Optional.of(filter.group(1).strip())));
        }
        if (excluded) {
            throw error("only syscalls can be left out with '!'; give other events their own " + Setting.EVENT);
        }
        String kind = body.substring(0, colon);
        String rest = body.substring(colon + 1);
        EventSpec.Probe.Kind probe = PROBE_KINDS.get(kind);
        if (probe != null || kind.equals("fault")) {
            return probe == null ? faults(rest) : List.of(probe(probe, rest));
        }
        if (split(rest.substring(0, endOfPlace(rest)), ':').size() > 1) {
            throw error(
                    "'" + kind + ":' is not a kind of event;"
                            + " use call:, uprobe:, uretprobe:, usdt:, tracepoint:, kprobe:, kretprobe:, fault: or a syscall's name");
        }
        return List.of(probe(EventSpec.Probe.Kind.TRACEPOINT, body));
    }

    private static Optional<EventSpec> requests(String item) {
        Matcher filter = FILTER.matcher(item);
        String name = filter.find() ? item.substring(0, filter.start()) : item;
        return !name.equals("requests") && !EventSpec.Requests.PROTOCOLS.contains(name)
                ? Optional.empty()
                : Optional.of(new EventSpec.Requests(
                        Optional.of(name).filter(EventSpec.Requests.PROTOCOLS::contains),
                        name.equals(item)
                                ? Optional.empty()
                                : Optional.of(filter.group(1).strip())));
    }

    EventSpec.Probe pattern() {
        String first = split(text, ':').getFirst();
        boolean hasKind = PROBE_KINDS.containsKey(first) && text.length() > first.length();
        String rest = hasKind ? text.substring(first.length() + 1) : text;
        EventSpec.Probe.Kind kind = hasKind ? requireNonNull(PROBE_KINDS.get(first)) : EventSpec.Probe.Kind.UPROBE;
        if (kind.isInKernel()) {
            String some = rest.isEmpty() ? "*" : rest;
            return probe(kind, kind == EventSpec.Probe.Kind.TRACEPOINT && !some.contains(":") ? some + ":*" : some);
        }
        return probe(
                kind,
                split(rest, ':').size() == 1
                        ? rest.contains("@") && !rest.endsWith("@") ? rest.replaceFirst("@", ":") : rest + ":*"
                        : rest);
    }

    /** Parses the requests to stay inside, or the functions, with or without {@code call:}. */
    List<EventSpec> inside() {
        return split(text, ',').stream()
                .map(item -> requests(item.strip()).orElseGet(() -> call(item.strip())))
                .toList();
    }

    private EventSpec call(String item) {
        EventSpec.Probe call = probe(EventSpec.Probe.Kind.INSIDE, item.replaceFirst("^call:", ""));
        if (!call.showsParameters()) {
            throw error(Setting.INSIDE + " shows no values; leave out the list");
        }
        return call;
    }

    private List<EventSpec> faults(String which) {
        return switch (which) {
            case "major", "maj" -> List.of(new EventSpec.Faults(true));
            case "minor", "min" -> List.of(new EventSpec.Faults(false));
            case "all" -> List.of(new EventSpec.Faults(true), new EventSpec.Faults(false));
            default -> throw error("there are no '" + which + "' faults; use major, minor or all");
        };
    }

    private EventSpec.Probe probe(EventSpec.Probe.Kind kind, String typed) {
        String rest = kind.isInKernel() && kind != EventSpec.Probe.Kind.TRACEPOINT ? "kernel:" + typed : typed;
        int colon = indexOutsideQuotes(rest, ':', 0);
        String object = rest.substring(0, Math.max(0, colon)).strip();
        String after = rest.substring(colon + 1).strip();
        // perf's OBJECT@FILE:LINE
        int at = object.lastIndexOf('@');
        if (at > 0 && after.matches("(?s)\\d+([\\s(].*)?") && object.indexOf('.', at) > 0) {
            after = object.substring(at + 1) + ":" + after;
            object = object.substring(0, at);
        }
        int end = endOfPlace(after);
        if (object.isEmpty() || end == 0) {
            throw error(
                    switch (kind) {
                        case TRACEPOINT -> "a tracepoint needs a subsystem and a name, as in sched:sched_switch";
                        case KPROBE, KRETPROBE -> "a kprobe needs a function, as in kprobe:vfs_read";
                        default -> "a probe needs an object and a place, as in call:libc:malloc";
                    });
        }
        String place = after.substring(0, end);
        List<String> parts = split(place, ':');
        boolean isLine = parts.getLast().matches("[\\d*-]+");
        if (parts.size() > (kind == EventSpec.Probe.Kind.USDT || isLine ? 2 : 1)) {
            throw error("there are too many colons; put double quotes around a name that holds one");
        }
        boolean hasList = after.startsWith("(", end);
        int close = hasList ? indexOutsideQuotes(after, ')', end + 1) : end - 1;
        if (hasList && close < 0) {
            throw error("a '(' is never closed; close it");
        }
        String tail = after.substring(close + 1);
        Matcher filter = FILTER.matcher(hasList ? " " + tail : tail);
        if (!tail.isBlank() && !filter.matches()) {
            throw error("'" + tail.strip()
                    + "' was not expected; a filter starts with 'if', and a name with spaces goes in double quotes");
        }
        return new EventSpec.Probe(
                kind,
                unquote(object),
                unquote(place),
                arguments(hasList ? after.substring(end + 1, close) : ""),
                !hasList,
                tail.isBlank() ? Optional.empty() : Optional.of(filter.group(1).strip()));
    }

    /** Finds where a place ends: at a space, or at the list of values. Go's {@code main.(*T).Get} needs no quotes. */
    private static int endOfPlace(String text) {
        boolean quoted = false;
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            quoted ^= c == '"';
            if (!quoted && (Character.isWhitespace(c) || (c == '(' && !text.startsWith(".(", i - 1)))) {
                return i;
            }
        }
        return text.length();
    }

    List<EventSpec.Probe.Argument> arguments(String list) {
        Map<String, EventSpec.Probe.Argument> arguments = new LinkedHashMap<>();
        for (String item : list.isBlank() ? List.<String>of() : split(list, ',')) {
            Matcher named = NAMED.matcher(item);
            String expression = (named.matches() ? named.group(2) : item).strip();
            String name = named.matches() ? named.group(1) : expression;
            if (name.startsWith("@") || name.startsWith("=") || expression.isEmpty()) {
                throw error("'" + item.strip() + "' is not a value; write arg0, or size=arg0 to name it");
            }
            if (arguments.put(name, new EventSpec.Probe.Argument(name, expression)) != null) {
                throw error("two values are named '" + name + "'; rename one with NAME=");
            }
        }
        return List.copyOf(arguments.values());
    }

    private List<String> split(String whole, char separator) {
        List<String> parts = new ArrayList<>();
        int start = 0;
        for (int end; (end = indexOutsideQuotes(whole, separator, start)) >= 0; start = end + 1) {
            parts.add(whole.substring(start, end));
        }
        parts.add(whole.substring(start));
        return parts;
    }

    /** The next {@code wanted} that is outside quotes and parentheses, and is not half of a "::". */
    private int indexOutsideQuotes(String whole, char wanted, int from) {
        boolean quoted = false;
        int depth = 0;
        for (int i = from; i < whole.length(); i++) {
            char c = whole.charAt(i);
            if (quoted || c == '"') {
                quoted ^= c == '"';
                i += c == '\\' ? 1 : 0;
            } else if (c == '\'' && whole.startsWith("'", i + 2)) {
                i += 2;
            } else if (whole.startsWith("::", i)) {
                i++;
            } else if (c == wanted && depth == 0) {
                return i;
            } else if (c == '(' || c == ')') {
                // What is wrong with the brackets of a filter is found later, and shown better.
                depth = Math.max(0, depth + (c == '(' ? 1 : -1));
            }
        }
        if (quoted && !whole.contains(" if ")) {
            throw error("a double quote is never closed; close it");
        }
        return -1;
    }

    private static String unquote(String part) {
        return part.replace("\"", "");
    }

    private RequestException error(String problem) {
        return new RequestException("in the event '" + text + "', " + problem);
    }
}
