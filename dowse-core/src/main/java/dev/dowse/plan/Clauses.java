package dev.dowse.plan;

import dev.dowse.language.expr.Routines;
import java.util.List;

/** A script, as the planner uses it. */
public interface Clauses {
    /** For each clause, its probes in user code and in the kernel. */
    List<List<PlaceCompiler>> probes(Routines routines);

    /** Called when they have all been placed, and their debug information is still open. */
    Actions compile(Routines routines);
}
