package dev.dowse.language.script.compile;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Routines;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.model.Listing;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.AttachPoint;
import dev.dowse.language.script.syntax.Clause;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.plan.Actions;
import dev.dowse.plan.Clauses;
import dev.dowse.plan.PlaceCompiler;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Supplier;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;

/** Compiles a script for one plan. */
public final class ScriptCompiler implements Clauses {
    private static final int FEW_KEYS = 256;

    /** The limit on passes to find types: a map that is assigned a tuple of itself would grow for ever. */
    private static final int MAX_PASSES = 64;

    private final List<Clause> clauses;
    private final SymbolTable findings;
    private final Supplier<SymbolTable> symbolTables;

    /** What the script is as it runs, if it is being compiled for later files. */
    private final Optional<Listing> running;

    private final boolean pairsCalls;
    private final int mapKeys;
    private final List<ProbeHit> hits = new ArrayList<>();
    private final IdentityHashMap<ProbeHit, Integer> promises = new IdentityHashMap<>();
    private final IdentityHashMap<ProbeHit, Term> terms = new IdentityHashMap<>();
    private final List<ExpressionException> mistakes = new ArrayList<>();

    /** {@code command} is the pid of the launched command, if any, and {@code mapKeys} the room in each map. */
    public ScriptCompiler(
            ScriptText script, List<Clause> clauses, Request request, OptionalInt command, int textLimit, int mapKeys) {
        this(
                clauses,
                () -> new SymbolTable(script, command, textLimit),
                request.tuning().returns() != Request.Returns.TRAMPOLINE,
                mapKeys,
                Optional.empty());
    }

    private ScriptCompiler(
            List<Clause> clauses,
            Supplier<SymbolTable> symbolTables,
            boolean pairsCalls,
            int mapKeys,
            Optional<Listing> running) {
        this.clauses = clauses;
        this.symbolTables = symbolTables;
        this.findings = symbolTables.get();
        this.pairsCalls = pairsCalls;
        this.mapKeys = mapKeys;
        this.running = running;
    }

    @Override
    public Clauses again() {
        return new ScriptCompiler(clauses, symbolTables, pairsCalls, mapKeys, Optional.of(listing()));
    }

    @Override
    public List<List<PlaceCompiler>> probes(Routines routines) {
        ToIntFunction<ProbeHit> promiser = hit -> {
            hits.add(hit);
            return promises.computeIfAbsent(hit, _ -> routines.promise());
        };
        List<List<PlaceCompiler>> probes = new ArrayList<>();
        List<List<PlaceCompiler>> returns = new ArrayList<>();
        for (int i = 0; i < clauses.size(); i++) {
            probes.add(new ArrayList<>());
            returns.addFirst(new ArrayList<>());
            for (AttachPoint point : clauses.get(i).points()) {
                if (point instanceof AttachPoint.Code code) {
                    // The calls that share a frame end in the reverse of the order in which they began.
                    (pairsCalls && code.kind().returns() ? returns.getFirst() : probes.getLast())
                            .add(new PointCompiler(findings.script, clauses.get(i), i, code, promiser));
                } else {
                    hits.add(ProbeHit.of(clauses.get(i), point));
                }
            }
        }
        return Stream.concat(probes.stream(), returns.stream()).toList();
    }

    @Override
    public Actions compile(Routines routines) {
        hits.sort(Comparator.comparingInt(hit -> hit.point().at()));
        findTypes();
        List<Integer> atBegin = new ArrayList<>();
        List<Integer> atEnd = new ArrayList<>();
        List<Actions.Timer> intervals = new ArrayList<>();
        List<Actions.Timer> profiles = new ArrayList<>();
        for (ProbeHit hit : hits) {
            int routine = routineOf(hit, routines);
            switch (hit.point()) {
                case AttachPoint.Code _ -> routines.fulfil(requireNonNull(promises.get(hit)), routine);
                case AttachPoint.Edge edge -> (edge.isEnd() ? atEnd : atBegin).add(routine);
                case AttachPoint.Timer timer ->
                    (timer.isOnEachCpu() ? profiles : intervals).add(new Actions.Timer(timer.periodNanos(), routine));
            }
        }
        Listing own = listing();
        if (running.filter(first ->
                        !first.maps().equals(own.maps()) || !first.actions().equals(own.actions()))
                .isPresent()) {
            throw new RequestException("the script's values have other types in the target's new files; run it again");
        }
        List<Actions.Table> tables =
                findings.maps.values().stream().map(this::tableOf).toList();
        return new Actions(tables, atBegin, atEnd, intervals, profiles, findings.namesCode, findings.namesUserCode);
    }

    private void findTypes() {
        for (int passes = 0; passes < MAX_PASSES; passes++) {
            if (!findings.learnsFrom(this::pass)) {
                if (mistakes.isEmpty()) {
                    return;
                }
                if (findings.presumes) {
                    throw findings.script.refusal(mistakes.stream()
                            .filter(e -> !findings.consequences.contains(e.position()))
                            .findFirst()
                            .orElse(mistakes.getFirst()));
                }
                findings.presumes = true;
            }
        }
        throw findings.script.refusal(
                0, "the types of the maps depend on each other without end; give each its value directly");
    }

    private void pass() {
        mistakes.clear();
        for (ProbeHit hit : hits) {
            try {
                terms.put(hit, new Statements(hit, findings, mistakes::add).whole());
            } catch (ExpressionException e) {
                mistakes.add(e);
            }
        }
    }

    private int routineOf(ProbeHit hit, Routines routines) {
        try {
            return routines.performing(requireNonNull(terms.get(hit)));
        } catch (ExpressionException e) {
            throw findings.script.refusal(
                    e.position() == 0 ? hit.point().at() : e.position(), requireNonNull(e.getMessage()));
        }
    }

    /**
     * The BPF table for a map. A map without keys still has an entry for each generation that the tracer has not yet
     * removed.
     */
    private Actions.Table tableOf(ScriptMap map) {
        boolean hasKeys = map.keySize() > ScriptMap.FIRST_KEY;
        boolean isVisited = findings.visited.contains(map.name());
        boolean hasTombstones = map.value() instanceof ValueKind.Whole
                && !isVisited
                && findings.byThread.contains(map.name())
                && findings.deleted.contains(map.name())
                && !findings.added.contains(map.name());
        return new Actions.Table(
                map.keySize(),
                map.valueSize(),
                (hasKeys ? mapKeys : FEW_KEYS) + (hasTombstones ? Abi.MOST_TOMBSTONES : 0),
                !map.isPlain() && !findings.read.contains(map.name()) && !isVisited,
                hasTombstones,
                isVisited);
    }

    /** The script's number of probes, its maps and its actions. Call it after {@link #compile}. */
    public Listing listing() {
        long probes = hits.stream()
                .map(hit -> List.of(hit.point().at(), hit.probe()))
                .distinct()
                .count();
        return new Listing((int) probes, List.copyOf(findings.maps.values()), findings.actions(), findings.textLimit);
    }
}
