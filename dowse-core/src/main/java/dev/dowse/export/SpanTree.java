package dev.dowse.export;

import dev.dowse.export.otlp.TraceSpan;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/**
 * Puts spans under the calls in which they were made. A call is known only when it ends, after its children, or when it
 * is announced for having been open long. So each span is held until a call takes it in, or until any call that is still
 * around it must have been announced.
 */
final class SpanTree {
    /** Open calls are announced after a tenth of this. */
    static final Duration HOLD = Duration.ofSeconds(1);

    private static final int MOST_HELD = 16_384;
    private static final int MOST_ANNOUNCED = 16_384;

    /** A goroutine, or else a thread. */
    record Strand(int pid, long id) {
        static Strand of(int pid, int tid, long goroutine) {
            return new Strand(pid, goroutine == 0 ? tid : -goroutine);
        }
    }

    /**
     * A span that is held, with those inside it.
     *
     * @param place its place if no call is around it; empty if it would begin a trace
     * @param standsAlone whether it is sent even if it has no parent
     */
    private record Node(TraceSpan span, Optional<TraceSpan.Place> place, boolean standsAlone, List<Node> children) {}

    private record OpenCall(long id, long startNanos, Optional<TraceSpan.Place> place) {}

    private record Placed(Node node, TraceSpan.Place place) {}

    private final Ids ids;
    private final BiConsumer<TraceSpan, TraceSpan.Place> out;

    /** Each strand's spans that no call has taken in, in the order in which they ended. */
    private final Map<Strand, Deque<Node>> held = new HashMap<>();

    private final Map<Strand, List<OpenCall>> announced = new HashMap<>();
    private int heldCount;
    private int announcedCount;

    SpanTree(Ids ids, BiConsumer<TraceSpan, TraceSpan.Place> out) {
        this.ids = ids;
        this.out = out;
    }

    void announce(Strand strand, long id, long startNanos, Optional<TraceSpan.Place> place) {
        if (announcedCount < MOST_ANNOUNCED) {
            announcedCount++;
            announced.computeIfAbsent(strand, _ -> new ArrayList<>()).add(new OpenCall(id, startNanos, place));
        }
    }

    /** After a loss, a call that was announced may have ended unseen. */
    void forgetAnnounced() {
        announced.clear();
        announcedCount = 0;
    }

    /** Takes a call that has ended. It takes in the spans that began within it, unless they are another request's. */
    void addCall(Strand strand, TraceSpan span, Optional<TraceSpan.Place> place) {
        Node call =
                new Node(span, closed(strand, span.id()).map(OpenCall::place).orElse(place), true, new ArrayList<>());
        Deque<Node> earlier = held.getOrDefault(strand, new ArrayDeque<>(0));
        Deque<Node> others = new ArrayDeque<>(0);
        while (!earlier.isEmpty() && earlier.getLast().span.endNanos() >= span.startNanos()) {
            Node node = earlier.removeLast();
            if (node.span.startNanos() >= span.startNanos() && node.place.equals(call.place)) {
                call.children.add(node);
            } else {
                others.addFirst(node);
            }
        }
        earlier.addAll(others);
        hold(strand, call);
    }

    private Optional<OpenCall> closed(Strand strand, long id) {
        List<OpenCall> open = announced.getOrDefault(strand, List.of());
        Optional<OpenCall> found = open.stream().filter(call -> call.id == id).findFirst();
        if (found.isPresent()) {
            announcedCount--;
            open.remove(found.get());
            announced.compute(strand, (_, _) -> open.isEmpty() ? null : open);
        }
        return found;
    }

    /** Takes a syscall, or a request that was made. */
    void addLeaf(Strand strand, TraceSpan span, Optional<TraceSpan.Place> place, boolean standsAlone) {
        hold(strand, new Node(span, place, standsAlone, List.of()));
    }

    private void hold(Strand strand, Node node) {
        held.computeIfAbsent(strand, _ -> new ArrayDeque<>()).add(node);
        if (++heldCount > MOST_HELD) {
            makeRoom(node.span.endNanos());
        }
    }

    /** Releases the older spans first, since the newer ones are the likelier to have a call around them. */
    private void makeRoom(long now) {
        for (long age = HOLD.toNanos(); heldCount > MOST_HELD * 3 / 4; age /= 2) {
            release(age == 0 ? Long.MAX_VALUE : now - age);
        }
    }

    /** Sends the spans that ended before a time, with all that is inside them. */
    void release(long beforeNanos) {
        held.forEach((strand, nodes) -> {
            while (!nodes.isEmpty() && nodes.getFirst().span.endNanos() < beforeNanos) {
                release(strand, nodes.removeFirst());
            }
        });
        held.values().removeIf(Deque::isEmpty);
    }

    private void release(Strand strand, Node node) {
        List<OpenCall> around = announced.getOrDefault(strand, List.of()).stream()
                .filter(call -> call.startNanos <= node.span.startNanos() && call.place.equals(node.place))
                .sorted(Comparator.comparingLong(OpenCall::startNanos))
                .toList();
        if (around.isEmpty() && node.place.isEmpty() && !node.standsAlone) {
            heldCount--;
            return;
        }
        long root = around.isEmpty() ? node.span.id() : around.getFirst().id;
        TraceSpan.Place top = node.place.orElseGet(() -> ids.placeOf(root, Optional.empty()));
        // A target can recurse more deeply than this thread can.
        Deque<Placed> left = new ArrayDeque<>();
        left.add(new Placed(node, around.isEmpty() ? top : top.below(around.getLast().id)));
        while (!left.isEmpty()) {
            Placed next = left.removeLast();
            heldCount--;
            out.accept(next.node.span, next.place);
            TraceSpan.Place below = next.place.below(next.node.span.id());
            next.node.children.forEach(child -> left.add(new Placed(child, below)));
        }
    }
}
