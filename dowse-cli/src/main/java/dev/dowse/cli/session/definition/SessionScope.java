package dev.dowse.cli.session.definition;

import dev.dowse.Tracer;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * Whom a session traces. Without a target, that is the whole machine from its next start.
 *
 * @param isNobody whether it has no target because its last process was taken out, and so is for nobody instead
 */
public record SessionScope(
        Optional<Target> target, boolean isNobody, boolean follows, List<String> comms, List<Integer> excluded) {
    public SessionScope {
        comms = List.copyOf(comms);
        excluded = List.copyOf(excluded);
    }

    public static SessionScope of(Request request) {
        return new SessionScope(
                request.targeting().target(),
                false,
                request.targeting().children() == Request.Children.EVERYTHING,
                request.targeting().comms(),
                request.targeting().excludedPids());
    }

    public Set<Integer> pids() {
        return target.orElse(null) instanceof Target.Running running ? running.pids() : Set.of();
    }

    public Set<Integer> tids() {
        return target.orElse(null) instanceof Target.Running running ? running.tids() : Set.of();
    }

    /** Whether the user has given a target other than a list of ids. */
    public boolean isWide() {
        return target.isPresent() && !(target.get() instanceof Target.Running);
    }

    public SessionScope with(Set<Integer> pids, Set<Integer> tids) {
        Optional<Target> listed =
                pids.isEmpty() && tids.isEmpty() ? Optional.empty() : Optional.of(new Target.Running(pids, tids));
        return new SessionScope(listed, listed.isEmpty(), follows, comms, excluded);
    }

    public SessionScope with(Target other) {
        return new SessionScope(Optional.of(other), false, follows, comms, excluded);
    }

    /** This scope without any target, as if it had never had one. */
    public SessionScope forMachine() {
        return new SessionScope(Optional.empty(), false, follows, comms, excluded);
    }

    public boolean isForMachineByDefault() {
        return target.isEmpty() && !isNobody;
    }

    /** This scope without the processes and threads that have ended. */
    public SessionScope living() {
        return isWide()
                ? this
                : with(those(pids(), Target::process), those(tids(), tid -> new Target.Running(Set.of(), Set.of(tid))));
    }

    private static Set<Integer> those(Set<Integer> ids, Function<Integer, Target> targetOf) {
        Set<Integer> living = new LinkedHashSet<>();
        for (int id : ids) {
            try {
                Tracer.check(Request.builder()
                        .target(targetOf.apply(id))
                        .event("none")
                        .build());
                living.add(id);
            } catch (RequestException e) {
                // The process or thread has ended.
            }
        }
        return living;
    }

    /** A request with no events. */
    public Request.Builder request() {
        Request.Builder request = Request.builder()
                .target(target.orElseGet(Target.Machine::new))
                .comms(comms)
                .excludedPids(excluded)
                .event("none");
        return follows ? request.children(Request.Children.EVERYTHING) : request;
    }
}
