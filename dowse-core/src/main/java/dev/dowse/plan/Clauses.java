package dev.dowse.plan;

import dev.dowse.language.expr.Routines;
import java.util.List;

/** A script, as the planner uses it. */
public interface Clauses {
    /** For each clause, its probes in user code and in the kernel. */
    List<List<PlaceCompiler>> probes(Routines routines);

    /** Compiles the clauses, once all their probes are placed and while the debug information is still open. */
    Actions compile(Routines routines);

    /** The same script for other files. Compiling it throws unless it comes to have the maps and the output that this has. */
    Clauses again();
}
