package dev.dowse.stage.summary;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Value;
import dev.dowse.event.Workload;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.ValueExpression;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Mode;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/** Finds the values by which an event's row is divided, and the value that is added up in it. */
public final class Grouper {
    private static final int MOST_GROUPS = 1 << 15;
    private static final Value.Struct OTHER_GROUPS = new Value.Struct(new LinkedHashMap<>());

    private final Mode.Summary summary;
    private final Set<Value.Struct> groups = new HashSet<>();

    /** Those that can be computed from decoded values. The others have a meaning only where a probe carries them. */
    private final Map<String, ValueExpression> expressions = new HashMap<>();

    private boolean hasSummed;

    public Grouper(Mode.Summary summary) {
        this.summary = summary;
        for (String text : summary.expressions()) {
            try {
                expressions.put(text, ValueExpression.parse(text));
            } catch (ExpressionException e) {
                // A live trace has checked it at its probes, and of a recording a notice tells at the end.
            }
        }
    }

    /** The values of one event. */
    public interface Values {
        /** A value that the event has under an expression's text, as a probe computes them. */
        default Optional<Value> carried(String text) {
            return Optional.empty();
        }

        /** The event's context, which has its unit, container and pod if the summary is divided by those. */
        default Optional<Value.Struct> context() {
            return Optional.empty();
        }

        /** A failed syscall's result is -1 only if {@code countsFailure}, and otherwise it has none. */
        Optional<Value> named(String name, boolean countsFailure);
    }

    /** The values of an event that is no span: those that {@code named} gives, and its context. */
    public static Values valuesOf(Origin origin, Function<String, Optional<Value>> named) {
        return new Values() {
            @Override
            public Optional<Value.Struct> context() {
                return origin.context();
            }

            @Override
            public Optional<Value> named(String name, boolean countsFailure) {
                return named.apply(name);
            }
        };
    }

    private Optional<Value> valueOf(String text, Values values, boolean countsFailure) {
        return values.carried(text)
                .or(() -> Optional.ofNullable(expressions.get(text))
                        .flatMap(known -> known.of(name -> values.named(name, countsFailure))));
    }

    /** Empty if the span lacks one of the values. */
    public Optional<Value.Struct> groupOf(Values values) {
        SequencedMap<String, Value> chosen = new LinkedHashMap<>();
        for (EventSpec.Probe.Argument wanted : summary.values()) {
            String text = wanted.expression();
            (Workload.PARTS.contains(text)
                            ? values.context().map(context -> context.fields().get(text))
                            : valueOf(text, values, true))
                    .ifPresent(value -> chosen.put(wanted.name(), value));
        }
        if (chosen.isEmpty() || chosen.size() < summary.values().size()) {
            return Optional.empty();
        }
        Value.Struct group = new Value.Struct(chosen);
        if (groups.size() < MOST_GROUPS) {
            groups.add(group);
        }
        return Optional.of(groups.contains(group) ? group : OTHER_GROUPS);
    }

    /** Empty if the span lacks the value, or that is no number. A failed syscall has no result to add. */
    public OptionalLong amountOf(Values values) {
        OptionalLong amount = summary.sum()
                .flatMap(text -> valueOf(text, values, false))
                .map(value ->
                        value instanceof Value.Truth(boolean holds) ? OptionalLong.of(holds ? 1 : 0) : value.asLong())
                .orElse(OptionalLong.empty());
        hasSummed |= amount.isPresent();
        return amount;
    }

    /** Says what no event has had. */
    List<Event.Notice> notices() {
        List<Event.Notice> notices = new ArrayList<>();
        if (!summary.values().isEmpty() && groups.isEmpty()) {
            String wanted = summary.values().stream()
                    .map(EventSpec.Probe.Argument::expression)
                    .collect(Collectors.joining("' and '"));
            notices.add(new Event.Notice("no event has '" + wanted + "', so the summary is not divided; give "
                    + Setting.GROUP_VALUES + " the name of a value, as the events show it"));
        }
        summary.sum()
                .filter(_ -> !hasSummed)
                .ifPresent(text -> notices.add(
                        new Event.Notice("no event has a number for '" + text + "', so nothing is added up; give "
                                + Setting.SUM + " the name of a value, as the events show it")));
        return notices;
    }
}
