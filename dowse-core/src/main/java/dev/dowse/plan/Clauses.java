package dev.dowse.plan;

import dev.dowse.language.expr.Routines;
import dev.dowse.request.RequestException;
import java.util.List;

/** A script, as the planner uses it. */
public interface Clauses {
    /** For each clause, its probes in user code and in the kernel. */
    List<List<PlaceCompiler>> probes(Routines routines);

    /**
     * Takes the failures of a clause's probes, and throws unless the script can do without them.
     *
     * @return what is to be said of them
     */
    List<String> goOnWithout(List<RequestException> failures, boolean areAll);

    /** Compiles the clauses, once all their probes are placed and while the debug information is still open. */
    Actions compile(Routines routines);

    /** The same script for other files. Compiling it throws unless it comes to have the maps and the output that this has. */
    Clauses again();
}
