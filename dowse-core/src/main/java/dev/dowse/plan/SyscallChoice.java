package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.Errors;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.plan.place.Glob;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Suggestions;
import java.util.BitSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns names, globs, classes and their negations into syscall ids. */
public final class SyscallChoice {
    private static final String NUMBERED = "syscall_";

    private final SyscallTable table = SyscallTable.get();

    private SyscallChoice() {}

    /** The ids that the items choose. With {@code byPath}, only calls that can touch a path are kept. */
    public static BitSet of(List<EventSpec.Syscalls> items, boolean byPath) {
        BitSet chosen = new BitSet();
        if (items.isEmpty()) {
            return chosen;
        }
        SyscallChoice choice = new SyscallChoice();
        BitSet excluded = new BitSet();
        items.forEach(item -> (item.excluded() ? excluded : chosen).or(choice.matching(item.pattern())));
        if (items.stream().allMatch(EventSpec.Syscalls::excluded)) {
            chosen.or(choice.matching("all"));
        }
        chosen.andNot(excluded);
        if (byPath) {
            BitSet touching = choice.matching("%file");
            touching.or(choice.matching("%desc"));
            chosen.and(touching);
        }
        // The kernel's own trampolines make these syscalls on behalf of probes; they are not the target's doing.
        chosen.andNot(choice.where(
                entry -> entry.name().equals("uretprobe") || entry.name().equals("uprobe")));
        return chosen;
    }

    public static BitSet errors(Request request) {
        BitSet errors = new BitSet();
        for (String name : request.selection().errors()) {
            Integer number = name.matches("[1-9]\\d{0,2}")
                    ? Integer.valueOf(name)
                    : Errors.numbers().get(name.toUpperCase(Locale.ROOT));
            if (number == null) {
                throw new RequestException("there is no error '" + name + "'; "
                        + Suggestions.orElse(name, Errors.numbers().keySet(), "give a name such as ENOENT"));
            }
            errors.set(number);
        }
        if (request.selection().failuresOnly() && errors.isEmpty()) {
            errors.set(1, Abi.MAX_ERRNO + 1);
        }
        return errors;
    }

    private BitSet matching(String pattern) {
        // As in strace, a leading ? allows a name that does not exist.
        boolean optional = pattern.startsWith("?");
        String name = optional ? pattern.substring(1) : pattern;
        BitSet ids = lookUp(name);
        if (ids.isEmpty()) {
            ids = lookUp("%" + name);
        }
        if (ids.isEmpty() && !optional && !name.equals("none")) {
            throw unknown(name);
        }
        return ids;
    }

    private BitSet lookUp(String name) {
        BitSet ids = new BitSet();
        if (name.equals("all") || name.equals("*")) {
            ids.set(0, Abi.OTHER_SYSCALLS + 1);
        } else if (name.matches("(" + NUMBERED + ")?\\d{1,4}")) {
            int number = Integer.parseInt(name.replace(NUMBERED, ""));
            ids.set(number, number < Abi.COMPAT_BASE);
        } else if (name.equals("%file")) {
            ids = where(entry ->
                    table.signature(entry.id()).takesPath() || entry.name().equals("getcwd"));
        } else if (name.equals("%desc")) {
            Set<String> others = Set.copyOf(table.group(name));
            ids = where(entry -> table.signature(entry.id()).involvesDescriptor() || others.contains(entry.name()));
        } else if (name.startsWith("%")) {
            Set<String> members = Set.copyOf(table.group(name.equals("%net") ? "%network" : name));
            ids = where(entry -> members.contains(entry.name()));
        } else {
            Predicate<String> wanted = name.startsWith("/") ? regex(name.substring(1)) : Glob.matcher(name);
            ids = where(entry -> wanted.test(entry.name()));
        }
        return ids;
    }

    private static Predicate<String> regex(String regex) {
        try {
            return Pattern.compile(regex).asPredicate();
        } catch (PatternSyntaxException e) {
            throw new RequestException("'" + regex + "' is not a regular expression: " + e.getDescription(), e);
        }
    }

    private BitSet where(Predicate<SyscallTable.Entry> wanted) {
        BitSet ids = new BitSet();
        table.entries().stream().filter(wanted).forEach(entry -> ids.set(entry.id()));
        return ids;
    }

    private RequestException unknown(String name) {
        if (name.startsWith("%")) {
            String classes = table.groupNames().stream()
                    .filter(group -> group.startsWith("%"))
                    .collect(Collectors.joining(", ", "%file, ", ""));
            return new RequestException("there is no syscall class '" + name + "'; use one of " + classes);
        }
        List<String> names = table.entries().stream()
                .filter(entry -> entry.id() < Abi.COMPAT_BASE)
                .map(SyscallTable.Entry::name)
                .toList();
        List<String> known = Stream.of(names, EventSpec.Requests.PROTOCOLS, List.of("requests"))
                .flatMap(List::stream)
                .toList();
        return new RequestException("no syscall matches '" + name + "'; "
                + Suggestions.orElse(name, known, "if it is a function, write call:OBJECT:" + name));
    }
}
