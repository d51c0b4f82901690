package dev.dowse.e2e.fuzz;

import dev.dowse.plan.Plan;
import dev.dowse.plan.Scope;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.nio.file.Path;
import java.util.Optional;

/** Plans for a command that is never started. Nothing is attached. */
public final class Plans {
    private Plans() {}

    static Optional<Plan.Launch> launchOf(String program) {
        return Optional.of(new Plan.Launch((int) ProcessHandle.current().pid(), Path.of(program)));
    }

    public static boolean accepts(String events, String program) {
        try {
            Request request = Request.builder().event(events).build();
            Plan.of(request, Scope.of(request, launchOf(program)));
            return true;
        } catch (RequestException e) {
            return false;
        }
    }
}
