package dev.dowse.language.script.syntax;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.wording.Suggestions;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The variables that a script's {@code config} block has set, by their names in lower case. */
public record Config(Map<String, String> values) {
    public static final Config NONE = new Config(Map.of());
    public static final int MOST_MAP_KEYS = 1 << 20;
    private static final int MOST_CAT_BYTES = 1 << 26;

    /** These tune bpftrace's compiler, buffers and caches, or unlock what dowse always has. */
    private static final Pattern WITHOUT_EFFECT = Pattern.compile("cache_user_symbols|cpp_demangle|lazy_symbolication"
            + "|license|log_size|max_bpf_progs|max_probes|on_stack_limit|perf_rb_pages|show_debug_info|unstable_\\w+");

    private static final Map<String, Integer> MOST =
            Map.of("max_strlen", Abi.MAX_TEXT + 1, "max_map_keys", MOST_MAP_KEYS, "max_cat_bytes", MOST_CAT_BYTES);

    private static final Map<String, List<String>> CHOICES = Map.of(
            "missing_probes", List.of("error", "warn", "ignore"),
            "stack_mode", List.of("bpftrace", "perf", "raw"),
            "print_maps_on_exit", List.of("true", "false", "1", "0"));

    private static final String TRAILER = "str_trunc_trailer";

    private static String keyOf(String name) {
        return name.toLowerCase(Locale.ROOT).replaceFirst("^bpftrace_", "");
    }

    /** Whether a variable changes what a script does. Its name may be that of its environment variable. */
    public static boolean hasEffect(String name) {
        String key = keyOf(name);
        return MOST.containsKey(key) || CHOICES.containsKey(key) || key.equals(TRAILER);
    }

    /** Sets a variable; throws {@link ExpressionException} if there is none such, or it cannot have the value. */
    public Config with(int at, String name, String value) {
        String key = keyOf(name);
        if (!hasEffect(key) && !WITHOUT_EFFECT.matcher(key).matches()) {
            List<String> names = Stream.of(MOST.keySet(), CHOICES.keySet(), Set.of(TRAILER))
                    .flatMap(Set::stream)
                    .toList();
            throw new ExpressionException(
                    at,
                    "there is no variable " + name + " to set; "
                            + Suggestions.orElse(key, names, "the manual lists them"));
        }
        Integer most = MOST.get(key);
        if (most != null && !(value.matches("[1-9]\\d{0,8}") && Integer.parseInt(value) <= most)) {
            throw new ExpressionException(at, name + " is '" + value + "'; give a number from 1 to " + most);
        }
        List<String> choices = CHOICES.get(key);
        if (choices != null && !choices.contains(value)) {
            throw new ExpressionException(at, name + " is '" + value + "'; give one of " + String.join(", ", choices));
        }
        Map<String, String> more = new HashMap<>(values);
        more.put(key, value);
        return new Config(Map.copyOf(more));
    }

    /** Sets the most bytes in a string. Those that are cut get a trailer only if the script names one. */
    public Config withTextLimit(int bytes) {
        return with(0, "max_strlen", Integer.toString(bytes + 1))
                .with(0, TRAILER, value(TRAILER).orElse(""));
    }

    private Optional<String> value(String key) {
        return Optional.ofNullable(values.get(key));
    }

    /** The most bytes in a string. bpftrace's variable counts the NUL too. */
    public Optional<Integer> textLimit() {
        return value("max_strlen").map(size -> Integer.parseInt(size) - 1);
    }

    public int mapKeys() {
        return value("max_map_keys").map(Integer::valueOf).orElse(1 << 14);
    }

    public int catBytes() {
        return value("max_cat_bytes").map(Integer::valueOf).orElse(10_240);
    }

    /** {@code error}, {@code warn} or {@code ignore}; empty if the script does not say. */
    public Optional<String> missingProbes() {
        return value("missing_probes");
    }

    public String stackMode() {
        return value("stack_mode").orElse("bpftrace");
    }

    public boolean printsMapsOnExit() {
        return value("print_maps_on_exit").orElse("true").matches("true|1");
    }

    /** What is printed after a string that has been cut. */
    public String trailer() {
        return value(TRAILER).orElse("..");
    }
}
