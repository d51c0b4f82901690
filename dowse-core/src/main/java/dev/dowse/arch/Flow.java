package dev.dowse.arch;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The order in which a function's instructions can run. A path here never goes round a loop, unless it says so. */
public final class Flow {
    private final FunctionBody body;
    private final Map<Long, List<Long>> predecessors = new HashMap<>();

    /** Each instruction's rank in reverse postorder: only the jump that closes a loop goes to a lower rank. */
    private final Map<Long, Integer> ranks = new HashMap<>();

    private final int firstOrdinaryRank;

    private record Visit(long address, Iterator<Long> successors) {}

    public Flow(FunctionBody body) {
        this.body = body;
        visit(body.start());
        firstOrdinaryRank = ranks.getOrDefault(body.start(), 0);
        body.orphans().forEach(this::visit);
    }

    private void visit(long root) {
        Set<Long> open = new HashSet<>(Set.of(root));
        Deque<Visit> path = new ArrayDeque<>();
        if (body.has(root) && !ranks.containsKey(root)) {
            path.push(new Visit(root, body.successorsOf(root).iterator()));
        }
        while (!path.isEmpty()) {
            Visit visit = path.element();
            if (!visit.successors().hasNext()) {
                ranks.put(path.pop().address(), -ranks.size());
                continue;
            }
            long next = visit.successors().next();
            predecessors.computeIfAbsent(next, key -> new ArrayList<>(1)).add(visit.address());
            if (!ranks.containsKey(next) && open.add(next)) {
                path.push(new Visit(next, body.successorsOf(next).iterator()));
            }
        }
    }

    private int rank(long address) {
        return ranks.getOrDefault(address, Integer.MIN_VALUE);
    }

    /** The instructions that can run directly before an address, including jumps that close a loop. */
    public List<Long> predecessors(long address) {
        return predecessors.getOrDefault(address, List.of());
    }

    /** For each jump that closes a loop at an address, the instructions of that loop. */
    public Map<Long, Set<Long>> loopsAt(long head) {
        return body.jumpsInto(head, head).stream()
                .filter(jump -> rank(jump) >= rank(head))
                .collect(Collectors.toMap(jump -> jump, jump -> search(jump, this::predecessors, at -> at == head)));
    }

    /**
     * Chooses, among the places where pieces of one statement start, those to probe so that one probe fires each time
     * that the statement runs.
     *
     * @param isCopy whether the second piece repeats the first, as in an unrolled loop
     */
    public List<Long> firstOf(Collection<Long> pieces, BiPredicate<Long, Long> isCopy) {
        List<Long> known = pieces.stream()
                .distinct()
                .filter(ranks::containsKey)
                .sorted(Comparator.comparingInt(this::rank))
                .toList();
        // What only an exception leads to cleans up after the statement, unless the statement is all there.
        boolean isOrdinary = !known.isEmpty() && rank(known.getLast()) >= firstOrdinaryRank;
        List<Long> chosen = new ArrayList<>();
        for (long piece : known) {
            if (isOrdinary && rank(piece) < firstOrdinaryRank) {
                continue;
            }
            List<Long> before =
                    chosen.stream().filter(other -> leadsTo(other, piece)).toList();
            if (before.isEmpty() || before.stream().anyMatch(other -> isCopy.test(other, piece))) {
                chosen.add(piece);
            } else if (canBypass(before, piece) && before.stream().allMatch(other -> alwaysLeadsTo(other, piece))) {
                chosen.removeAll(before);
                chosen.add(piece);
            }
        }
        return chosen;
    }

    private boolean leadsTo(long from, long to) {
        return search(to, this::earlier, at -> rank(at) < rank(from)).contains(from);
    }

    private boolean canBypass(List<Long> obstacles, long to) {
        int first = rank(obstacles.getFirst());
        return search(to, this::earlier, at -> obstacles.contains(at) || rank(at) < first).stream()
                .anyMatch(at -> rank(at) < first);
    }

    private boolean alwaysLeadsTo(long from, long to) {
        return search(from, body::successorsOf, at -> rank(at) >= rank(to) || rank(at) < rank(from)).stream()
                .allMatch(at -> at == to
                        || (rank(at) < rank(to)
                                && rank(at) >= rank(from)
                                && !body.successorsOf(at).isEmpty()));
    }

    private List<Long> earlier(long address) {
        return predecessors(address).stream()
                .filter(other -> rank(other) < rank(address))
                .toList();
    }

    /** All addresses that can be reached from one, up to and including those at which {@code stops} holds. */
    public static Set<Long> search(long from, Function<Long, List<Long>> steps, Predicate<Long> stops) {
        Set<Long> seen = new HashSet<>(Set.of(from));
        for (Deque<Long> waiting = new ArrayDeque<>(seen); !waiting.isEmpty(); ) {
            long at = waiting.pop();
            if (!stops.test(at)) {
                steps.apply(at).stream().filter(seen::add).forEach(waiting::push);
            }
        }
        return seen;
    }
}
