package dev.dowse.request;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A choice of pods by their labels, as Kubernetes writes it: {@code app=web,tier!=test,zone in (a,b),!canary}. */
public record LabelSelector(List<Requirement> requirements) {
    private static final String KEY = "\\w[\\w./-]*+";
    private static final String VALUE = "[\\w.-]*+";
    private static final Pattern REQUIREMENT = Pattern.compile("\\G\\h*+(?:!\\h*+(?<absent>" + KEY + ")|(?<key>" + KEY
            + ")\\h*+(?:(?<relation>==?|!=)\\h*+(?<value>" + VALUE
            + ")|(?<membership>in|notin)\\h*+\\((?<values>[\\w.,\\h-]++)\\))?)\\h*+(?:,(?!\\h*$)|$)");

    /**
     * One condition: that a pod has a label, or with {@code isNegated} that it has not.
     *
     * @param values those that the label can have; empty for any
     */
    public record Requirement(String key, List<String> values, boolean isNegated) {
        public Requirement {
            values = List.copyOf(values);
        }

        boolean matches(Map<String, String> labels) {
            String value = labels.get(key);
            return isNegated != (value != null && (values.isEmpty() || values.contains(value)));
        }

        @Override
        public String toString() {
            return switch (values.size()) {
                case 0 -> (isNegated ? "!" : "") + key;
                case 1 -> key + (isNegated ? "!=" : "=") + values.getFirst();
                default -> key + (isNegated ? " notin (" : " in (") + String.join(",", values) + ")";
            };
        }
    }

    public LabelSelector {
        requirements = List.copyOf(requirements);
    }

    /** Throws {@link RequestException} unless the text is a selector. A blank one matches everything. */
    public static LabelSelector parse(String text) {
        List<Requirement> requirements = new ArrayList<>();
        Matcher next = REQUIREMENT.matcher(text);
        for (int at = 0; at < text.length() && !text.isBlank(); at = next.end()) {
            if (!next.find()) {
                throw new RequestException(
                        "this is no selector of labels; write KEY=VALUE, KEY!=VALUE, KEY in (A,B), KEY or !KEY, with commas between",
                        text,
                        at);
            }
            requirements.add(requirement(next));
        }
        return new LabelSelector(requirements);
    }

    private static Requirement requirement(Matcher found) {
        if (found.group("absent") != null) {
            return new Requirement(found.group("absent"), List.of(), true);
        }
        List<String> values = Optional.ofNullable(found.group("value"))
                .or(() -> Optional.ofNullable(found.group("values")))
                .map(list -> List.of(list.strip().split("\\h*,\\h*", -1)))
                .orElse(List.of());
        return new Requirement(
                found.group("key"),
                values,
                "!=".equals(found.group("relation")) || "notin".equals(found.group("membership")));
    }

    public boolean matches(Map<String, String> labels) {
        return requirements.stream().allMatch(each -> each.matches(labels));
    }

    /** The text that {@link #parse} makes this selector of. */
    @Override
    public String toString() {
        return requirements.stream().map(Requirement::toString).collect(Collectors.joining(","));
    }
}
