package dev.dowse.language.script.compile;

import dev.dowse.language.expr.Names;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.syntax.AttachPoint;
import dev.dowse.language.script.syntax.Clause;
import dev.dowse.request.EventSpec;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * A clause at one of its places.
 *
 * @param probe the probe's full name
 * @param function the function that is probed; empty where the probe is not on a function
 * @param names what the place has; empty for timers, BEGIN and END, and for a probe that has not been found
 * @param isTrue whether a term still has, at the breakpoint, the value that it has at the place
 */
record ProbeHit(
        Clause clause,
        AttachPoint point,
        String probe,
        Optional<String> function,
        Optional<Names> names,
        Predicate<Term> isTrue) {
    /** The hit of a timer, BEGIN or END. */
    static ProbeHit of(Clause clause, AttachPoint point) {
        return new ProbeHit(clause, point, point.name(), Optional.empty(), Optional.empty(), _ -> true);
    }

    /** Stands for the hits of a clause none of whose probes has been found. */
    static ProbeHit notFound(Clause clause) {
        AttachPoint point = clause.points().getFirst();
        return new ProbeHit(clause, point, point.name(), Optional.of(""), Optional.empty(), _ -> true);
    }

    boolean isFound() {
        return names.isPresent() || !(point instanceof AttachPoint.Code);
    }

    boolean is(EventSpec.Probe.Kind kind) {
        return point instanceof AttachPoint.Code code && code.kind() == kind;
    }

    boolean isReturn() {
        return is(EventSpec.Probe.Kind.URETPROBE) || is(EventSpec.Probe.Kind.KRETPROBE);
    }
}
