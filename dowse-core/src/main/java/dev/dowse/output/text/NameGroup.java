package dev.dowse.output.text;

import dev.dowse.event.Activity;
import dev.dowse.event.ThreadProfile;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Threads whose names are the same, or differ only in a number. */
record NameGroup(String name, List<ThreadProfile> threads) {
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    /** Groups threads by name. The groups that ran or waited for a CPU longest come first. */
    static List<NameGroup> of(List<ThreadProfile> threads) {
        return threads.stream()
                .collect(Collectors.groupingBy(
                        thread -> NUMBER.matcher(thread.comm()).replaceAll("*"),
                        LinkedHashMap::new,
                        Collectors.toList()))
                .entrySet()
                .stream()
                .map(group -> named(group.getKey(), group.getValue()))
                .sorted(Comparator.comparingLong(group -> -group.nanos(activity -> !activity.isBlocked())))
                .toList();
    }

    private static NameGroup named(String pattern, List<ThreadProfile> threads) {
        String first = threads.getFirst().comm();
        return new NameGroup(
                threads.stream().allMatch(thread -> thread.comm().equals(first)) ? first : pattern, threads);
    }

    int count() {
        return threads.stream().mapToInt(ThreadProfile::threads).sum();
    }

    Stream<ThreadProfile.Row> rows() {
        return threads.stream().flatMap(thread -> thread.rows().stream());
    }

    long nanos(Predicate<Activity> wanted) {
        return rows().filter(row -> wanted.test(row.activity()))
                .mapToLong(ThreadProfile.Row::nanos)
                .sum();
    }
}
