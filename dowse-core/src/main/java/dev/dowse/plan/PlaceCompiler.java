package dev.dowse.plan;

import dev.dowse.arch.Placement;
import dev.dowse.language.expr.Evaluation;
import dev.dowse.plan.kernel.KernelPlace;
import dev.dowse.plan.place.Inspection;
import dev.dowse.plan.place.Place;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;

/** Says what is to be evaluated at each place of one probe. */
public interface PlaceCompiler {
    /** An evaluation, or why the place cannot have one. */
    sealed interface Result {
        record Compiled(Evaluation evaluation) implements Result {}

        record Skipped(String reason) implements Result {}
    }

    EventSpec.Probe spec();

    Result at(Inspection file, Place place, Placement placement);

    Result at(KernelPlace place);

    /** Throws the first error of any expression that compiled at none of the places. */
    default void requireSense() {}

    /** Adds to an error the position at which the probe was typed. */
    default RequestException located(RequestException refusal) {
        return refusal;
    }
}
