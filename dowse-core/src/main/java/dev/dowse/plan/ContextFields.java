package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.event.Workload;
import dev.dowse.linux.sys.Counter;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Suggestions;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.SequencedMap;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** The context fields that are added to each event, in the order in which they were asked for. */
public record ContextFields(List<Field> all) {
    /** The fields that every event has without being asked. */
    private static final Set<String> ALWAYS = Set.of("pid", "tid", "procname", "comm", "cpu_id", "cpu");

    private static final Pattern COUNTER = Pattern.compile("perf:(?:(cpu|thread):)?(.*)");

    public sealed interface Field {
        /** The field's name in outputs, which is the name that LTTng gives it. */
        String label();
    }

    public enum Attribute implements Field {
        PPID,
        UID,
        GID,
        CGROUP,
        VPID,
        VTID,
        PRIO,
        NICE,
        UNIT,
        CONTAINER,
        POD;

        @Override
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** A field that reads a perf counter; {@code typed} is its name as the user wrote it. */
    public record Count(String typed, String label, Counter counter, boolean isOfThread) implements Field {}

    static ContextFields of(List<String> names) {
        ContextFields fields = new ContextFields(names.stream()
                .filter(name -> !ALWAYS.contains(name))
                .map(ContextFields::field)
                .collect(Collectors.toMap(Field::label, field -> field, (first, _) -> first, LinkedHashMap::new))
                .values()
                .stream()
                .toList());
        if (fields.counts().size() > Abi.MAX_COUNTERS) {
            throw new RequestException(
                    fields.counts().size() + " counters were given; give at most " + Abi.MAX_COUNTERS);
        }
        return fields;
    }

    private static Field field(String name) {
        Matcher count = COUNTER.matcher(name);
        if (count.matches()) {
            SequencedMap<String, Counter> known = Counter.all();
            Counter counter = known.get(count.group(2));
            if (counter == null) {
                throw new RequestException("there is no counter '" + count.group(2) + "'; "
                        + Suggestions.orElse(
                                count.group(2),
                                known.keySet(),
                                "give one such as cycles, instructions or page-faults"));
            }
            boolean isOfThread = "thread".equals(count.group(1));
            String label =
                    (isOfThread ? "perf_thread_" : "perf_cpu_") + count.group(2).replace('-', '_');
            return new Count(name, label, counter, isOfThread);
        }
        return Arrays.stream(Attribute.values())
                .filter(attribute -> attribute.label().equals(name.equals("priority") ? "prio" : name))
                .findFirst()
                .orElseThrow(() -> new RequestException("there is no context '" + name + "'; use "
                        + Arrays.stream(Attribute.values())
                                .map(Attribute::label)
                                .collect(Collectors.joining(", "))
                        + ", ustack, kstack, perf:cpu:COUNTER or perf:thread:COUNTER"));
    }

    public boolean isEmpty() {
        return all.isEmpty();
    }

    /** Whether events say which unit, container or pod they are of. */
    public boolean namesWorkloads() {
        return all.stream().map(Field::label).anyMatch(Workload.PARTS::contains);
    }

    /** The counter fields, in the order in which the BPF programs number them. */
    public List<Count> counts() {
        return all.stream()
                .filter(Count.class::isInstance)
                .map(Count.class::cast)
                .toList();
    }

    /** A mask with a bit for each counter that is per thread, not per CPU. */
    public int ofThreads() {
        List<Count> counts = counts();
        return IntStream.range(0, counts.size())
                .map(i -> counts.get(i).isOfThread() ? 1 << i : 0)
                .sum();
    }
}
