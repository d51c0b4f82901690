package dev.dowse.output.text;

import dev.dowse.event.ThreadProfile;
import dev.dowse.output.ThreadNames;
import dev.dowse.request.Request;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * The threads that share a line of a profile. Unless the profile is by thread or process, they behave alike, and their
 * names are the same or differ only in a number.
 */
record ProfileGroup(String name, List<ThreadTimes> threads) {
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    /** A thread that lived for less than this part of its namesakes' longest life is too brief to have a behaviour. */
    private static final int BRIEF_PART = 20;

    /** The part of a thread's time that it has spent in each way. */
    private record Behaviour(double busy, Map<String, Double> waits) {
        /** Two threads are alike if they spent at least this part of their time in the same ways. */
        private static final double COMMON = 0.6;

        /** A thread that is this many times as busy as another is unlike it, unless it is hardly busy itself. */
        private static final int BUSIER = 5;

        private static final double HARDLY_BUSY = 0.05;

        static Behaviour of(ThreadTimes times) {
            double total = Math.max(1, times.thread().nanos());
            Map<String, Double> waits = new HashMap<>();
            times.parts().stream()
                    .filter(part -> part.row().activity().isBlocked())
                    .forEach(part -> waits.merge(
                            part.isIdle() ? "" : part.subject(), part.row().nanos() / total, Double::sum));
            return new Behaviour(times.busyNanos() / total, waits);
        }

        double inCommon(Behaviour other) {
            return Math.min(busy, other.busy)
                    + waits.entrySet().stream()
                            .mapToDouble(
                                    wait -> Math.min(wait.getValue(), other.waits.getOrDefault(wait.getKey(), 0.0)))
                            .sum();
        }

        boolean isLike(Behaviour other) {
            double more = Math.max(busy, other.busy);
            return inCommon(other) >= COMMON && (more < HARDLY_BUSY || more < BUSIER * Math.min(busy, other.busy));
        }
    }

    /** Threads that behave like the first of them. */
    private record Alike(Behaviour first, List<ThreadTimes> threads) {}

    /** Groups threads. The groups that ran or waited for a CPU longest come first. */
    static List<ProfileGroup> of(List<ThreadTimes> threads, ThreadNames names, Request.Grouping grouping) {
        Stream<ProfileGroup> groups = grouping == Request.Grouping.TOGETHER
                ? byName(threads, names).stream().flatMap(group -> group.byBehaviour(names))
                : by(threads, names::of);
        return groups.sorted(Comparator.comparingLong(group -> -group.threads.stream()
                        .mapToLong(ThreadTimes::busyNanos)
                        .sum()))
                .toList();
    }

    /** Groups the threads whose names are the same, or differ only in a number. */
    static List<ProfileGroup> byName(List<ThreadTimes> threads, ThreadNames names) {
        return by(threads, thread -> NUMBER.matcher(names.of(thread)).replaceAll("*"))
                .map(group -> new ProfileGroup(nameOf(group.threads, names), group.threads))
                .toList();
    }

    private static Stream<ProfileGroup> by(List<ThreadTimes> threads, Function<ThreadProfile, String> name) {
        return threads.stream()
                .collect(Collectors.groupingBy(
                        times -> name.apply(times.thread()), LinkedHashMap::new, Collectors.toList()))
                .entrySet()
                .stream()
                .map(group -> new ProfileGroup(group.getKey(), group.getValue()));
    }

    /** The name of some of a group's threads, with a star for each number that differs between them. */
    private static String nameOf(List<ThreadTimes> some, ThreadNames names) {
        List<String[]> pieces = some.stream()
                .map(times -> NUMBER.splitWithDelimiters(names.of(times.thread()), -1))
                .toList();
        String[] first = pieces.getFirst();
        return IntStream.range(0, first.length)
                .mapToObj(i ->
                        pieces.stream().allMatch(each -> i < each.length && each[i].equals(first[i])) ? first[i] : "*")
                .collect(Collectors.joining());
    }

    private Stream<ProfileGroup> byBehaviour(ThreadNames names) {
        List<ThreadTimes> longestFirst = threads.stream()
                .sorted(Comparator.comparingLong(times -> -times.thread().nanos()))
                .toList();
        long brief = longestFirst.getFirst().thread().nanos() / BRIEF_PART;
        List<Alike> kinds = new ArrayList<>();
        for (ThreadTimes times : longestFirst) {
            Behaviour behaviour = Behaviour.of(times);
            boolean isBrief = times.thread().nanos() < brief;
            kinds.stream()
                    .filter(kind -> isBrief || kind.first.isLike(behaviour))
                    .max(Comparator.comparingDouble(kind -> kind.first.inCommon(behaviour)))
                    .ifPresentOrElse(
                            kind -> kind.threads.add(times),
                            () -> kinds.add(new Alike(behaviour, new ArrayList<>(List.of(times)))));
        }
        return kinds.size() == 1 ? Stream.of(this) : kinds.stream().map(kind -> withFirstId(kind.threads, names));
    }

    private ProfileGroup withFirstId(List<ThreadTimes> some, ThreadNames names) {
        int tid = some.stream().mapToInt(times -> times.thread().tid()).min().orElseThrow();
        return new ProfileGroup(
                nameOf(some, names) + (tid == 0 ? "" : "/" + tid + (some.size() > 1 ? ",..." : "")), some);
    }

    int count() {
        // A thread is there once for each name that it has had.
        return threads.stream()
                .map(ThreadTimes::thread)
                .collect(Collectors.groupingBy(ThreadProfile::tid, Collectors.summingInt(ThreadProfile::threads)))
                .entrySet()
                .stream()
                .mapToInt(id -> id.getKey() == 0 ? id.getValue() : 1)
                .sum();
    }

    Stream<ThreadTimes.Part> parts() {
        return threads.stream().flatMap(times -> times.parts().stream());
    }
}
