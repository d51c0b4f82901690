package dev.dowse.language.script.compile;

import static java.util.Objects.requireNonNull;

import dev.dowse.arch.Placement;
import dev.dowse.language.expr.Evaluation;
import dev.dowse.language.expr.Names;
import dev.dowse.language.expr.Routines;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.syntax.AttachPoint;
import dev.dowse.language.script.syntax.Clause;
import dev.dowse.language.script.syntax.ScriptText;
import dev.dowse.plan.PlaceCompiler;
import dev.dowse.plan.kernel.KernelPlace;
import dev.dowse.plan.place.Inspection;
import dev.dowse.plan.place.Place;
import dev.dowse.plan.place.PlaceNames;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/** Notes each place that a probe of a clause turns out to have. Their routines are only promised. */
record PointCompiler(
        ScriptText script, Clause clause, int number, AttachPoint.Code point, ToIntFunction<ProbeHit> promiser)
        implements PlaceCompiler {
    /**
     * The probe to plan. The clause's number, as its filter, keeps the planner from taking two clauses' probes for one.
     */
    @Override
    public EventSpec.Probe spec() {
        return new EventSpec.Probe(
                point.kind(), point.object(), point.where(), List.of(), false, Optional.of("clause " + number));
    }

    @Override
    public Result at(Inspection file, Place place, Placement placement) {
        if (place.kind() == Place.Kind.INLINED) {
            return new Result.Skipped("a script does not probe inlined calls, as a trace does");
        }
        Names names = new PlaceNames(file, place, placement.address(), false);
        String object = point.object().contains("/") ? point.object() : file.name();
        boolean returns = point.kind().returns();
        int routine =
                promise(object + ":" + place.name(), place.name(), names, returns ? _ -> true : placement::preserves);
        return new Result.Compiled(
                returns ? Evaluation.of(Routines.NONE, routine) : Evaluation.of(routine, Routines.NONE));
    }

    @Override
    public Result at(KernelPlace place) {
        String subsystem = point.kind() == EventSpec.Probe.Kind.TRACEPOINT ? place.object() + ":" : "";
        return new Result.Compiled(
                Evaluation.of(promise(subsystem + place.name(), place.name(), place, _ -> true), Routines.NONE));
    }

    private int promise(String parts, String name, Names names, Predicate<Term> isTrue) {
        boolean isOnFunction =
                point.kind() != EventSpec.Probe.Kind.TRACEPOINT && point.kind() != EventSpec.Probe.Kind.USDT;
        return promiser.applyAsInt(new ProbeHit(
                clause,
                point,
                point.kind().name().toLowerCase(Locale.ROOT) + ":" + parts,
                Optional.of(name).filter(_ -> isOnFunction),
                Optional.of(names),
                isTrue));
    }

    @Override
    public RequestException located(RequestException refusal) {
        return script.refusal(point.at(), requireNonNull(refusal.getMessage()));
    }
}
