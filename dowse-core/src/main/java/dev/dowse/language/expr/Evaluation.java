package dev.dowse.language.expr;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.event.stream.Label;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * All that is evaluated for one probe, and how to read the items that it makes.
 *
 * @param groups the values to group by, which are read from a summary's key, not from a record
 * @param filtersOnReturn whether only a return can show that an event is wanted
 * @param yieldsOnReturn whether a return can show that it is another probe's to report
 * @param needsArrival whether it reads the registers that its function was entered with
 * @param entrySize the most that the items made on entry can take
 */
public record Evaluation(
        int onEntry,
        int onReturn,
        List<Shape.Field> values,
        Shape.Field result,
        List<Shape.Field> groups,
        boolean filtersOnReturn,
        boolean yieldsOnReturn,
        boolean needsArrival,
        int entrySize) {
    private static final Label RESULT = new Label("ret");

    /** An evaluation that makes no items. */
    public static Evaluation of(int onEntry, int onReturn) {
        return new Evaluation(
                onEntry,
                onReturn,
                List.of(),
                new Shape.Field(RESULT, new Shape.Nothing(), 0),
                List.of(),
                false,
                false,
                false,
                0);
    }

    /**
     * Compiles a probe's filter and values. Each is evaluated on entry, unless it needs the return.
     *
     * @param rivals conditions under which another probe reports the hit
     */
    public static Evaluation of(
            Routines routines,
            Optional<Term> filter,
            List<Term> rivals,
            SequencedMap<String, Display> values,
            Display result,
            SequencedMap<String, Display> groups) {
        boolean groupsLate = groups.values().stream().anyMatch(Display::needsReturn);
        List<Display> late = Stream.concat(values.values().stream().filter(Display::needsReturn), Stream.of(result))
                .toList();
        Map<Term, Integer> saved = new LinkedHashMap<>();
        Stream.concat(filter.stream(), rivals.stream())
                .filter(Term::needsReturn)
                .forEach(term -> save(term, saved));
        Stream.concat(late.stream(), groups.values().stream().filter(group -> groupsLate))
                .flatMap(display -> display.items().stream())
                .forEach(item -> item.terms().forEach(term -> save(term, saved)));

        Routine entry = new Routine(Optional.empty());
        Routine exit = new Routine(Optional.of(saved));
        rivals.forEach(term -> (term.needsReturn() ? exit : entry).rejectIf(term));
        filter.ifPresent(term -> (term.needsReturn() ? exit : entry).require(term));
        List<Display.Item> items = new ArrayList<>();
        saved.keySet().forEach(term -> items.add(new Display.Item.Scalar(term)));
        Map<Display, Integer> firstItems = new HashMap<>();
        Consumer<Display> place = display -> {
            firstItems.put(display, items.size());
            items.addAll(display.items());
        };
        values.values().stream().filter(display -> !display.needsReturn()).forEach(place);
        int early = items.size();
        late.forEach(place);
        IntStream.range(0, items.size()).forEach(i -> (i < early ? entry : exit).emit(items.get(i)));
        if (sizeOf(items) > Abi.VALUE_DATA - Abi.GROUP_DATA) {
            throw new ExpressionException(
                    0, "the values are too large together; show fewer, or lower " + Setting.STRING_LIMIT);
        }

        List<Shape.Field> keys = group(groups, groupsLate ? exit : entry);
        BiFunction<Label, Display, Shape.Field> field =
                (name, display) -> new Shape.Field(name, display.shape(), requireNonNull(firstItems.get(display)));
        return new Evaluation(
                routines.add(entry),
                routines.add(exit),
                values.entrySet().stream()
                        .map(value -> field.apply(new Label(value.getKey()), value.getValue()))
                        .toList(),
                field.apply(RESULT, result),
                keys,
                filter.filter(Term::needsReturn).isPresent(),
                rivals.stream().anyMatch(Term::needsReturn),
                entry.steps().stream().anyMatch(step -> step.code() == Abi.STEP_ARRIVED),
                sizeOf(items.subList(0, early)));
    }

    private static void save(Term term, Map<Term, Integer> saved) {
        if (Routine.isSaved(term)) {
            saved.putIfAbsent(term, saved.size() * (Abi.Item.BYTES + Long.BYTES));
        } else {
            term.parts().forEach(part -> save(part, saved));
        }
    }

    private static int sizeOf(List<Display.Item> items) {
        return items.stream().mapToInt(Display.Item::largestSize).sum();
    }

    private static List<Shape.Field> group(SequencedMap<String, Display> groups, Routine routine) {
        if (groups.isEmpty()) {
            return List.of();
        }
        List<Shape.Field> keys = new ArrayList<>();
        List<Display.Item> items = new ArrayList<>();
        groups.forEach((name, display) -> {
            keys.add(new Shape.Field(new Label(name), display.shape(), items.size()));
            items.addAll(display.items());
        });
        // Texts share the room that the numbers leave.
        long texts = items.stream().filter(Display.Item.Text.class::isInstance).count();
        int spare = Abi.GROUP_DATA - items.size() * (Abi.Item.BYTES + Long.BYTES);
        if (spare < 0) {
            throw new ExpressionException(
                    0, "the values of " + Setting.GROUP_VALUES + " are too large together; use fewer");
        }
        routine.add(Abi.STEP_BEGIN_GROUP, 0);
        for (Display.Item item : items) {
            routine.emit(
                    item instanceof Display.Item.Text(Characters text, int limit)
                            ? new Display.Item.Text(text, (int) Math.min(limit, Long.BYTES + spare / texts))
                            : item);
        }
        routine.add(Abi.STEP_END_GROUP, 0);
        return List.copyOf(keys);
    }
}
