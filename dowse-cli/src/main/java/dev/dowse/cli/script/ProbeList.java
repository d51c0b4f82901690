package dev.dowse.cli.script;

import dev.dowse.Catalog;
import dev.dowse.cli.console.Messages;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The probes that match a pattern, as {@code bpftrace -l} lists them: only their names, in order. */
record ProbeList(Request request, boolean isVerbose) {
    private static final Pattern KIND =
            Pattern.compile("(uprobe|u|uretprobe|ur|usdt|U|tracepoint|t|kprobe|k|kretprobe|kr):.*");

    String of(String pattern) {
        Catalog catalog = request.targeting()
                .target()
                .map(Catalog::of)
                .orElseGet(Catalog::ofHost)
                .withDebugFiles(request.tuning().debugFiles())
                .withNotices(Messages::say);
        Stream<Catalog.Entry> entries =
                KIND.matcher(pattern).matches() ? ofKind(catalog, pattern) : inKernel(catalog, pattern);
        String list = entries.sorted(Comparator.comparing(Catalog.Entry::event))
                .map(entry -> lines(entry, pattern.matches("(uretprobe|ur):.*")))
                .distinct()
                .collect(Collectors.joining());
        if (list.isEmpty()) {
            throw new RequestException("no probe of the kernel matches '" + pattern
                    + "'; for a file's, write uprobe:FILE:* or usdt:FILE:*");
        }
        return list;
    }

    /**
     * The probes for a pattern that names its kind. One wildcard can stand for a tracepoint's subsystem and name
     * together.
     */
    private static Stream<Catalog.Entry> ofKind(Catalog catalog, String pattern) {
        return pattern.matches("(tracepoint|t):[^:]*\\*[^:]*")
                ? inKernel(catalog, "tracepoint" + pattern.substring(pattern.indexOf(':')))
                : catalog.list(pattern).stream();
    }

    private static Stream<Catalog.Entry> inKernel(Catalog catalog, String pattern) {
        Predicate<String> matches = Pattern.compile(
                        Stream.of(pattern.split("\\*", -1)).map(Pattern::quote).collect(Collectors.joining(".*")))
                .asMatchPredicate();
        List<Catalog.Entry> all = new ArrayList<>(catalog.list("tracepoint:"));
        try {
            all.addAll(pattern.startsWith("tracepoint:") ? List.of() : catalog.list("kprobe:"));
        } catch (RequestException e) {
            // This kernel has no kprobes to list.
        }
        return all.stream().filter(entry -> matches.test(entry.event()));
    }

    private String lines(Catalog.Entry entry, boolean isReturn) {
        Stream<String> details = entry.signature().filter(signature -> isVerbose && !signature.isEmpty()).stream()
                .flatMap(signature -> entry.event().startsWith("tracepoint:")
                        ? Stream.of(signature.split(", ", -1))
                        : Stream.of(signature));
        return Stream.concat(
                        Stream.of(isReturn ? entry.event().replaceFirst("uprobe", "uretprobe") : entry.event()),
                        details.map("    "::concat))
                .map(line -> Messages.escaped(line) + "\n")
                .collect(Collectors.joining());
    }
}
