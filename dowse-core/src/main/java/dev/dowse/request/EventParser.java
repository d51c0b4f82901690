package dev.dowse.request;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The syntax of an event list. Double quotes protect a part that holds a colon, a comma or a parenthesis. */
final class EventParser {
    private static final Set<String> STRACE_QUALIFIERS =
            Set.of("signal", "status", "abbrev", "verbose", "raw", "read", "write", "inject", "fault", "quiet");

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
            events.addAll(parseItem(item.strip(), allExcluded));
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
                        case "status" -> "use --failure or --errno";
                        case "read", "write" -> "use --string-limit to see more of each buffer";
                        default -> "-e takes syscalls, probes and faults";
                    });
        }
        return list;
    }

    private List<EventSpec> parseItem(String item, boolean allExcluded) {
        boolean excluded = allExcluded || item.startsWith("!");
        String body = item.startsWith("!") ? item.substring(1) : item;
        if (body.isEmpty()) {
            throw error("an item is empty; name a syscall such as openat, or a probe such as call:libc:malloc");
        }
        int colon = body.indexOf(':');
        if (colon < 0 || body.startsWith("/")) {
            if (body.contains(" if ") || (body.contains("(") && !body.startsWith("/"))) {
                throw error("a syscall takes no values or filter; use --failure, --errno, --duration or -P");
            }
            return List.of(new EventSpec.Syscalls(body, excluded));
        }
        if (excluded) {
            throw error("only syscalls can be left out with '!'; give other events their own -e");
        }
        String kind = body.substring(0, colon);
        String rest = body.substring(colon + 1);
        return switch (kind) {
            case "uprobe", "u" -> List.of(probe(EventSpec.Probe.Kind.UPROBE, rest));
            case "uretprobe", "ur" -> List.of(probe(EventSpec.Probe.Kind.URETPROBE, rest));
            case "call" -> List.of(probe(EventSpec.Probe.Kind.CALL, rest));
            case "fault" -> faults(rest);
            default ->
                throw error("'" + kind + ":' is not a kind of event that this version has;"
                        + " use call:, uprobe:, uretprobe:, fault: or a syscall's name");
        };
    }

    private List<EventSpec> faults(String which) {
        return switch (which) {
            case "major", "maj" -> List.of(new EventSpec.Faults(true));
            case "minor", "min" -> List.of(new EventSpec.Faults(false));
            case "all" -> List.of(new EventSpec.Faults(true), new EventSpec.Faults(false));
            default -> throw error("there are no '" + which + "' faults; use major, minor or all");
        };
    }

    private EventSpec probe(EventSpec.Probe.Kind kind, String rest) {
        List<String> parts = split(rest, ':');
        if (parts.size() < 2 || parts.get(0).isBlank() || parts.get(1).isBlank()) {
            throw error("a probe needs an object and a place, as in call:libc:malloc");
        }
        if (parts.size() > 2) {
            throw error("there are too many colons; put double quotes around a name that holds one");
        }
        String place = parts.get(1).strip();
        List<String> words = split(place, ' ');
        if (words.size() > 1) {
            throw error(
                    words.contains("if")
                            ? "this version has no 'if' filters; --duration keeps only slow calls"
                            : "'" + words.getLast()
                                    + "' was not expected; put double quotes around a name with spaces");
        }
        int open = indexOutsideQuotes(place, '(', 0);
        if (open == 0 || (open > 0 && !place.endsWith(")"))) {
            throw error("values follow the place, as in call:libc:malloc(size=arg0)");
        }
        String values = open < 0 ? "" : place.substring(open + 1, place.length() - 1);
        return new EventSpec.Probe(
                kind, unquote(parts.get(0)), unquote(open < 0 ? place : place.substring(0, open)), arguments(values));
    }

    private List<EventSpec.Probe.Argument> arguments(String list) {
        Map<String, EventSpec.Probe.Argument> arguments = new LinkedHashMap<>();
        for (String item : list.isBlank() ? List.<String>of() : split(list, ',')) {
            int equals = item.indexOf('=');
            String expression = item.substring(equals + 1).strip();
            String name = equals < 0 ? expression : item.substring(0, equals).strip();
            if (name.isEmpty() || name.startsWith("@") || expression.isEmpty()) {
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
            } else if (whole.startsWith("::", i)) {
                i++;
            } else if (c == wanted && depth == 0) {
                return i;
            } else if (c == '(') {
                depth++;
            } else if (c == ')' && --depth < 0) {
                throw error("a ')' has no '('; put double quotes around a name that holds one");
            }
        }
        if (quoted || depth > 0) {
            throw error("a " + (quoted ? "double quote" : "'('") + " is never closed; close it");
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
