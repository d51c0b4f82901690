package dev.dowse.stage.locks;

import dev.dowse.event.Frame;
import dev.dowse.event.LockReport;
import dev.dowse.event.Stack;
import dev.dowse.event.profile.AwaitedLock;
import dev.dowse.event.profile.Provenance;
import dev.dowse.event.stream.DistinctStacks;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The waits for one lock, and the blame for them. */
final class LockTally {
    /** The most stacks that are kept apart, of each of a lock's waiters, its holders and what one of those did. */
    private static final int MOST_STACKS = 256;

    /** What holders did stands for them only if it covers this part of their time. */
    private static final int COVERED_PART = 4;

    private static final Stack OTHERS = unknown("too many different stacks");

    private record Doing(int stack, String activity) {}

    private record SectionKey(LockReport.Evidence evidence, int stack) {}

    /** The holds that ended at one stack. */
    static final class Section {
        private final Map<Doing, Long> doings = new HashMap<>();
        private String thread = "";
        private long heldNanos;
        private long blamedNanos;

        void blame(long nanos) {
            blamedNanos += nanos;
        }

        private void add(Section other) {
            other.doings.forEach((doing, nanos) -> doings.merge(doing, nanos, Long::sum));
            thread = other.thread;
            heldNanos += other.heldNanos;
            blamedNanos += other.blamedNanos;
        }
    }

    private static final class Sum {
        long count;
        long nanos;

        void add(long moreCount, long moreNanos) {
            count += moreCount;
            nanos += moreNanos;
        }
    }

    final AwaitedLock lock;
    private final DistinctStacks stacks;
    private final Map<Integer, Sum> waiters = new HashMap<>();
    private final Map<SectionKey, Section> sections = new HashMap<>();
    private int addresses = 1;
    private long maxNanos;
    private long handingOverNanos;
    private long unknownNanos;
    private boolean hasSums;

    LockTally(AwaitedLock lock, DistinctStacks stacks) {
        this.lock = lock;
        this.stacks = stacks;
    }

    private static Stack unknown(String reason) {
        return new Stack(List.of(), Optional.of(reason), List.of());
    }

    /** The number of a stack's user frames, unless a map has no room for it. */
    private <K> K keyIn(Map<K, ?> map, Stack stack, IntFunction<K> keys) {
        K key = keys.apply(stacks.numberOf(stack));
        return map.size() < MOST_STACKS || map.containsKey(key) ? key : keys.apply(stacks.numberOf(OTHERS));
    }

    private Sum waitersAt(Stack stack) {
        return waiters.computeIfAbsent(keyIn(waiters, stack, number -> number), _ -> new Sum());
    }

    void addWait(Stack stack, long nanos) {
        waitersAt(stack).add(1, nanos);
        maxNanos = Math.max(maxNanos, nanos);
    }

    void addSum(Stack stack, long count, long nanos) {
        waitersAt(stack).add(count, nanos);
        unknownNanos += nanos;
        hasSums = true;
    }

    boolean hasSums() {
        return hasSums;
    }

    void addHandingOver(long nanos) {
        handingOverNanos += nanos;
    }

    void addUnknown(long nanos) {
        unknownNanos += nanos;
    }

    /** Notes a hold, with what its holder did from a time on, and gives the section that it belongs to. */
    Section section(LockReport.Evidence evidence, Blocked.Wake wake, List<Histories.Stretch> history, long from) {
        // A process that ends releases its files' locks when it has no stack any more.
        Stack stack = wake.stack()
                .filter(taken -> !taken.frames().isEmpty())
                .or(() -> history.stream()
                        .flatMap(stretch -> stretch.origin().stack().stream())
                        .filter(seen -> !seen.frames().isEmpty())
                        .findFirst())
                .orElseGet(() -> unknown("no stack was taken of " + wake.name()));
        Section section = sections.computeIfAbsent(
                keyIn(sections, stack, number -> new SectionKey(evidence, number)), _ -> new Section());
        section.thread = wake.name();
        section.heldNanos += Math.max(0, wake.time() - from);
        // The last reader may have come late, and done other things before.
        for (Histories.Stretch stretch : evidence == LockReport.Evidence.LAST_READER
                ? history.subList(0, Math.min(1, history.size()))
                : history) {
            Doing doing = keyIn(
                    section.doings,
                    stretch.origin().stack().orElse(OTHERS),
                    number -> new Doing(number, stretch.activity()));
            section.doings.merge(
                    doing.stack() == stacks.numberOf(OTHERS) ? new Doing(doing.stack(), "") : doing,
                    stretch.nanosWithin(from, wake.time()),
                    Long::sum);
        }
        return section;
    }

    /** Takes in the tally of a lock that is waited for at the same place. */
    LockTally plus(LockTally other) {
        other.waiters.forEach(
                (stack, sum) -> waiters.computeIfAbsent(stack, _ -> new Sum()).add(sum.count, sum.nanos));
        other.sections.forEach((key, section) ->
                sections.computeIfAbsent(key, _ -> new Section()).add(section));
        addresses += other.addresses;
        maxNanos = Math.max(maxNanos, other.maxNanos);
        handingOverNanos += other.handingOverNanos;
        unknownNanos += other.unknownNanos;
        return this;
    }

    /** The functions from a stack's own frame outwards, by which stacks read alike. */
    private List<String> functionsOf(int stack) {
        Stack whole = stacks.get(stack);
        List<Frame> frames = whole.frames();
        return Stream.concat(
                        frames.stream()
                                .skip(Provenance.ownFrameIn(frames).orElse(0))
                                .map(Frame::label),
                        whole.cut().stream())
                .toList();
    }

    /** Divides a map's entries into the groups that read alike. The heaviest comes first in each. */
    private static <K, V> Collection<List<Map.Entry<K, V>>> alike(
            Map<K, V> map, Function<K, Object> reading, ToLongFunction<V> weight) {
        return map.entrySet().stream()
                .sorted(Comparator.comparingLong(entry -> -weight.applyAsLong(entry.getValue())))
                .collect(Collectors.groupingBy(entry -> reading.apply(entry.getKey())))
                .values();
    }

    List<LockReport.Waiters> waiters() {
        return alike(waiters, this::functionsOf, sum -> sum.nanos).stream()
                .map(some -> new LockReport.Waiters(
                        stacks.get(some.getFirst().getKey()),
                        some.stream().mapToLong(entry -> entry.getValue().count).sum(),
                        some.stream().mapToLong(entry -> entry.getValue().nanos).sum()))
                .sorted(Comparator.comparingLong(some -> -some.nanos()))
                .toList();
    }

    private LockReport.Holder holder(List<Map.Entry<SectionKey, Section>> some) {
        Section all = new Section();
        some.reversed().forEach(entry -> all.add(entry.getValue()));
        ToLongFunction<List<Map.Entry<Doing, Long>>> weight =
                group -> group.stream().mapToLong(Map.Entry::getValue).sum();
        long covered = all.doings.values().stream().mapToLong(Long::longValue).sum();
        Optional<Doing> doing =
                alike(all.doings, each -> List.of(functionsOf(each.stack()), each.activity()), nanos -> nanos).stream()
                        .filter(_ -> covered >= all.heldNanos / COVERED_PART)
                        .max(Comparator.comparingLong(weight))
                        .map(group -> group.getFirst().getKey())
                        .filter(heaviest ->
                                !stacks.get(heaviest.stack()).frames().isEmpty());
        SectionKey key = some.getFirst().getKey();
        return new LockReport.Holder(
                key.evidence(),
                Optional.of(all.thread),
                stacks.get(doing.map(Doing::stack).orElse(key.stack())),
                doing.map(Doing::activity),
                all.blamedNanos);
    }

    private List<LockReport.Holder> holders() {
        Stream<LockReport.Holder> known = alike(
                        sections,
                        key -> List.of(key.evidence(), functionsOf(key.stack())),
                        section -> section.blamedNanos)
                .stream()
                .map(this::holder)
                .sorted(Comparator.comparingLong(holder -> -holder.nanos()));
        Stream<LockReport.Holder> rest = Stream.of(
                nobody(LockReport.Evidence.UNKNOWN, "the holder is not known", unknownNanos),
                nobody(LockReport.Evidence.HANDING_OVER, "being handed over", handingOverNanos));
        List<LockReport.Holder> all =
                Stream.concat(known, rest).filter(holder -> holder.nanos() > 0).toList();
        return all.isEmpty() ? List.of(nobody(LockReport.Evidence.UNKNOWN, "the holder is not known", 0)) : all;
    }

    private static LockReport.Holder nobody(LockReport.Evidence evidence, String reason, long nanos) {
        return new LockReport.Holder(evidence, Optional.empty(), unknown(reason), Optional.empty(), nanos);
    }

    long totalNanos() {
        return waiters.values().stream().mapToLong(sum -> sum.nanos).sum();
    }

    LockReport.Lock finish() {
        return new LockReport.Lock(
                lock.isJavaObject() ? lock.symbol().orElse(lock.name()) : lock.name(),
                lock.type().label(),
                lock.pid(),
                addresses,
                waiters.values().stream().mapToLong(sum -> sum.count).sum(),
                totalNanos(),
                maxNanos,
                waiters(),
                holders());
    }
}
