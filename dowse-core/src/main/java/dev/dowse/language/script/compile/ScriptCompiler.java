package dev.dowse.language.script.compile;

import static java.util.Objects.requireNonNull;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Routines;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.model.Listing;
import dev.dowse.language.script.syntax.AttachPoint;
import dev.dowse.language.script.syntax.Clause;
import dev.dowse.language.script.syntax.Program;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.plan.Actions;
import dev.dowse.plan.Clauses;
import dev.dowse.plan.PlaceCompiler;
import dev.dowse.plan.kernel.KernelTypes;
import dev.dowse.request.RequestException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compiles a script for one plan. */
public final class ScriptCompiler implements Clauses {
    /** The limits on strings unless the script has its own: bpftrace's, a shorter one in maps, and one that most things fit with. */
    private static final int USUAL_TEXT = 1023;

    private static final int USUAL_TEXT_IN_MAPS = 255;
    private static final int SHORT_TEXT = 63;

    /** What is compiled. {@code command} is the pid of the launched command, if any. */
    public record Subject(ScriptText script, Program program, OptionalInt command, boolean pairsCalls) {}

    private final Subject subject;
    private final KernelTypes kernel = new KernelTypes();
    private final AbsentProbes missing;

    /** What the script is as it runs, if it is being compiled for later files. */
    private final Optional<Listing> running;

    /** The probes that can be looked for. */
    private final Predicate<AttachPoint.Code> isSought;

    private final List<ProbeHit> hits = new ArrayList<>();
    private final IdentityHashMap<ProbeHit, Integer> promises = new IdentityHashMap<>();
    private final List<RequestException> refusals = new ArrayList<>();
    private final boolean isChecking;
    private @Nullable Listing listing;

    public ScriptCompiler(Subject subject) {
        this(subject, Optional.empty(), false, _ -> true);
    }

    /** A compiler that goes on after a mistake, and passes over some probes. {@link #refusals} has what it finds. */
    public static ScriptCompiler checking(Subject subject, Predicate<AttachPoint.Code> isSought) {
        return new ScriptCompiler(subject, Optional.empty(), true, isSought);
    }

    private ScriptCompiler(
            Subject subject, Optional<Listing> running, boolean isChecking, Predicate<AttachPoint.Code> isSought) {
        this.subject = subject;
        this.running = running;
        this.isChecking = isChecking;
        this.isSought = isSought;
        this.missing = new AbsentProbes(subject.program().config(), this::refuse);
    }

    private void refuse(RequestException refusal) {
        if (!isChecking) {
            throw refusal;
        }
        refusals.add(refusal);
    }

    public List<RequestException> refusals() {
        return List.copyOf(refusals);
    }

    @Override
    public Clauses again() {
        return new ScriptCompiler(subject, Optional.of(listing()), false, isSought);
    }

    @Override
    public List<List<PlaceCompiler>> probes(Routines routines) {
        ToIntFunction<ProbeHit> promiser = hit -> {
            hits.add(hit);
            return promises.computeIfAbsent(hit, _ -> routines.promise());
        };
        List<Clause> clauses = subject.program().clauses();
        List<List<PlaceCompiler>> probes = new ArrayList<>();
        List<List<PlaceCompiler>> returns = new ArrayList<>();
        for (int i = 0; i < clauses.size(); i++) {
            probes.add(new ArrayList<>());
            returns.addFirst(new ArrayList<>());
            for (AttachPoint point : clauses.get(i).points()) {
                if (!(point instanceof AttachPoint.Code code)) {
                    hits.add(ProbeHit.of(clauses.get(i), point));
                } else if (isSought.test(code)) {
                    // The calls that share a frame end in the reverse of the order in which they began.
                    (subject.pairsCalls() && code.kind().returns() ? returns.getFirst() : probes.getLast())
                            .add(new PointCompiler(subject.script(), clauses.get(i), i, code, promiser));
                }
            }
        }
        return Stream.concat(probes.stream(), returns.stream()).toList();
    }

    @Override
    public List<String> goOnWithout(List<RequestException> failures, boolean areAll) {
        return missing.goOnWithout(failures, areAll);
    }

    @Override
    public Actions compile(Routines routines) {
        if (promises.isEmpty()) {
            missing.requireNone();
        }
        TypeInference inference = infer();
        SymbolTable findings = inference.findings;
        List<ExpressionException> mistakes = inference.mistakes();
        mistakes.forEach(mistake -> refuse(subject.script().refusal(mistake)));
        if (mistakes.isEmpty()) {
            ScriptParameters.unknownOption(findings).ifPresent(this::refuse);
        }
        List<Integer> atBegin = new ArrayList<>();
        List<Integer> atEnd = new ArrayList<>();
        List<Actions.Timer> intervals = new ArrayList<>();
        List<Actions.Timer> profiles = new ArrayList<>();
        for (ProbeHit hit : mistakes.isEmpty() ? hits : List.<ProbeHit>of()) {
            int routine = routineOf(hit, inference.termOf(hit), routines);
            switch (hit.point()) {
                case AttachPoint.Code _ -> routines.fulfil(requireNonNull(promises.get(hit)), routine);
                case AttachPoint.Edge edge -> (edge.isEnd() ? atEnd : atBegin).add(routine);
                case AttachPoint.Timer timer ->
                    (timer.isOnEachCpu() ? profiles : intervals).add(new Actions.Timer(timer.periodNanos(), routine));
            }
        }
        Listing own = listingOf(findings);
        if (running.filter(first ->
                        !first.maps().equals(own.maps()) || !first.actions().equals(own.actions()))
                .isPresent()) {
            throw new RequestException("the script's values have other types in the target's new files; run it again");
        }
        listing = own;
        TableAssignment tables = findings.tables;
        return new Actions(
                tables.tables(),
                tables.tableOfEachMap(),
                tables.keyLists(),
                atBegin,
                atEnd,
                intervals,
                profiles,
                findings.namesCode,
                findings.namesUserCode);
    }

    private TypeInference infer() {
        Comparator<ProbeHit> asTyped =
                Comparator.comparingInt(hit -> hit.point().at());
        hits.sort(asTyped);
        Set<Clause> found = Collections.newSetFromMap(new IdentityHashMap<>());
        hits.forEach(hit -> found.add(hit.clause()));
        List<ProbeHit> all = Stream.concat(
                        hits.stream(),
                        subject.program().clauses().stream()
                                .filter(clause -> !found.contains(clause)
                                        && !clause.points().isEmpty())
                                .map(ProbeHit::notFound))
                .sorted(asTyped)
                .toList();
        Optional<Integer> asked = subject.program().config().textLimit();
        TypeInference first = new TypeInference(
                new SymbolTable(
                        subject, kernel, isChecking, asked.orElse(USUAL_TEXT), asked.orElse(USUAL_TEXT_IN_MAPS)),
                all);
        return asked.isEmpty() && first.findings.isCramped
                ? new TypeInference(new SymbolTable(subject, kernel, isChecking, SHORT_TEXT, SHORT_TEXT), all)
                : first;
    }

    private int routineOf(ProbeHit hit, Term term, Routines routines) {
        try {
            return routines.performing(term);
        } catch (ExpressionException e) {
            refuse(subject.script().refusal(hit.point().at(), requireNonNull(e.getMessage())));
            return Routines.NONE;
        }
    }

    private Listing listingOf(SymbolTable findings) {
        long probes = hits.stream()
                .map(hit -> List.of(hit.point().at(), hit.probe()))
                .distinct()
                .count();
        return new Listing(
                subject.script(),
                subject.program().config(),
                (int) probes,
                List.copyOf(findings.maps.values()),
                findings.actions(),
                findings.textLimit);
    }

    /** The script's number of probes, its maps and its actions. Call it after {@link #compile}. */
    public Listing listing() {
        return requireNonNull(listing);
    }
}
