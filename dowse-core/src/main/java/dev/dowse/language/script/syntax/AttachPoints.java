package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Token;
import dev.dowse.language.expr.Tokens;
import dev.dowse.request.EventSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The syntax of one probe, such as {@code u:libc:malloc}. */
final class AttachPoints {
    private static final Map<String, String> SHORT_KINDS = Map.of(
            "u",
            "uprobe",
            "ur",
            "uretprobe",
            "U",
            "usdt",
            "t",
            "tracepoint",
            "k",
            "kprobe",
            "kr",
            "kretprobe",
            "p",
            "profile",
            "i",
            "interval");
    private static final Map<String, Long> UNITS = Map.of("s", 1_000_000_000L, "ms", 1_000_000L, "us", 1_000L);
    private static final Pattern PARAMETER = Pattern.compile("\\$([1-9]\\d{0,5})");

    /** The shortest period of a timer, in nanoseconds; the kernel samples no faster. */
    private static final long LEAST_PERIOD = 10_000;

    private final int at;
    private final String typed;
    private final String kind;
    private final List<String> parts;

    private AttachPoints(int at, List<String> all) {
        this.at = at;
        this.typed = all.getFirst();
        this.kind = SHORT_KINDS.getOrDefault(typed, typed.toLowerCase(Locale.ROOT));
        this.parts = all.subList(1, all.size());
    }

    static AttachPoint parse(ScriptText script, int from, int to) {
        String typed = PARAMETER
                .matcher(script.text().substring(from, to))
                .replaceAll(match -> Matcher.quoteReplacement(script.parameter(Integer.parseInt(match.group(1)))
                        .orElseThrow(() -> new ExpressionException(
                                from + match.start(),
                                "the probe needs the parameter " + match.group() + "; give it after the script"))));
        return new AttachPoints(from, split(typed)).point();
    }

    /** Splits a probe at its colons, except those in quotes and those of a "::". */
    private static List<String> split(String typed) {
        List<String> parts = new ArrayList<>();
        StringBuilder part = new StringBuilder();
        boolean quoted = false;
        for (int i = 0; i < typed.length(); i++) {
            char c = typed.charAt(i);
            if (c == '"') {
                quoted = !quoted;
            } else if (c == ':'
                    && !quoted
                    && !(parts.size() > 1 && (typed.startsWith("::", i) || typed.startsWith("::", i - 1)))) {
                parts.add(part.toString());
                part.setLength(0);
            } else {
                part.append(c);
            }
        }
        parts.add(part.toString());
        return parts;
    }

    private String name() {
        return kind + ":" + String.join(":", parts);
    }

    private AttachPoint point() {
        return switch (kind) {
            case "begin", "end" -> {
                require(parts.isEmpty(), kind);
                yield new AttachPoint.Edge(at, typed, kind.equals("end"));
            }
            case "uprobe" ->
                inFile(
                        EventSpec.Probe.Kind.UPROBE,
                        parts.size() == 3 && parts.getLast().matches("\\d+"),
                        "libc:malloc");
            case "uretprobe" -> inFile(EventSpec.Probe.Kind.URETPROBE, false, "libc:malloc");
            case "usdt" -> inFile(EventSpec.Probe.Kind.USDT, parts.size() == 3, "./server:provider:name");
            case "tracepoint" -> inFile(EventSpec.Probe.Kind.TRACEPOINT, false, "syscalls:sys_enter_openat");
            case "kprobe" -> inKernel(EventSpec.Probe.Kind.KPROBE);
            case "kretprobe" -> inKernel(EventSpec.Probe.Kind.KRETPROBE);
            case "profile", "interval" -> timer();
            case "kfunc", "f", "fentry", "kretfunc", "fr", "fexit" -> throw unsupported("use kprobe: or kretprobe:");
            case "rawtracepoint", "rt" -> throw unsupported("use tracepoint:");
            case "software", "s", "hardware", "h", "watchpoint", "w", "asyncwatchpoint", "aw", "iter", "it" ->
                throw unsupported("use profile:, a tracepoint or a probe on a function");
            default ->
                throw new ExpressionException(
                        at,
                        "there is no kind of probe '" + typed
                                + "'; use uprobe, uretprobe, usdt, tracepoint, kprobe, kretprobe,"
                                + " profile, interval, begin or end");
        };
    }

    private ExpressionException unsupported(String advice) {
        return new ExpressionException(at, kind + ": probes are not supported; " + advice);
    }

    private void require(boolean isWellFormed, String example) {
        if (!isWellFormed || parts.contains("")) {
            throw new ExpressionException(at, "this probe has the wrong parts; write it as in " + example);
        }
    }

    private AttachPoint inFile(EventSpec.Probe.Kind as, boolean mayBeLonger, String example) {
        require(parts.size() == 2 || mayBeLonger, kind + ":" + example);
        if (!as.isInKernel() && parts.getFirst().contains("*")) {
            throw new ExpressionException(
                    at, "a file's name cannot have a wildcard; list the files, with commas between the probes");
        }
        return new AttachPoint.Code(at, name(), as, parts.getFirst(), String.join(":", parts.subList(1, parts.size())));
    }

    private AttachPoint inKernel(EventSpec.Probe.Kind as) {
        require(parts.size() == 1, kind + ":vfs_read");
        if (parts.getFirst().contains("+")) {
            throw new ExpressionException(
                    at, "an offset in a function of the kernel is not supported; probe its entry");
        }
        return new AttachPoint.Code(at, name(), as, "kernel", parts.getFirst());
    }

    /** A number as an expression has it, but never octal; 0 if the text is no number. */
    private static long numberIn(String text) {
        try {
            Tokens tokens = new Tokens(text.replaceFirst("^0+(?=\\d)", ""), List::of);
            return tokens.peek(1).kind() == Token.Kind.END ? tokens.peek().number() : 0;
        } catch (ExpressionException e) {
            return 0;
        }
    }

    /** A timer has a unit and a count, as in {@code interval:s:1}, or a time, as in {@code interval:1s}. */
    private AttachPoint timer() {
        String example = kind + ":hz:99, " + kind + ":ms:100 or " + kind + ":1s";
        require(parts.size() == 1 || (parts.size() == 2 && parts.getFirst().matches("hz|[mu]?s")), example);
        long count = numberIn(parts.getLast());
        long unit = parts.size() == 1 ? 1 : UNITS.getOrDefault(parts.getFirst(), 0L);
        require(count > 0 && count <= Long.MAX_VALUE / 2 / Math.max(1, unit), example);
        long period = unit == 0 ? TimeUnit.SECONDS.toNanos(1) / count : unit * count;
        if (period < LEAST_PERIOD) {
            throw new ExpressionException(at, "this would fire too often; give a period of 10 us or more");
        }
        return new AttachPoint.Timer(at, name(), kind.equals("profile"), period);
    }
}
