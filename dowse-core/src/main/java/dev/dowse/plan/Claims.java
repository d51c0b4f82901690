package dev.dowse.plan;

import dev.dowse.binary.elf.FileId;
import dev.dowse.language.expr.Term;
import dev.dowse.linux.proc.Task;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * The hits that the plans of a running trace report, among its events of one name. The plan that comes to a place first
 * takes its hits, so whoever plans and then claims has to hold this object's lock for both.
 */
public final class Claims {
    /**
     * @param owner the plan's {@link Plan#firstProbe}
     * @param pids the processes that its probe is bound to, or {@link ProbedFile#EVERYONE}
     */
    private record Claim(int owner, Set<Term> filters, Set<Integer> pids, boolean isReleased) {
        boolean reaches(List<Task> processes) {
            return pids.contains(ProbedFile.EVERYONE) || processes.stream().anyMatch(each -> pids.contains(each.id()));
        }
    }

    /** The claims to each place, the first one first. */
    private final Map<Overlaps.Likeness, List<Claim>> all = new HashMap<>();

    /** The conditions under which a plan that has come before {@code owner} reports such a hit in these processes. */
    synchronized List<Term> before(int owner, Overlaps.Likeness likeness, List<Task> processes) {
        return all.getOrDefault(likeness, List.of()).stream()
                .takeWhile(claim -> claim.owner != owner)
                .filter(claim -> claim.reaches(processes))
                .flatMap(claim -> {
                    Term isOn = claim.owner == 0 ? Term.of(1) : new Term.IsOn(claim.owner);
                    return claim.filters.stream().map(filter -> Term.choice(isOn, filter, Term.of(0)));
                })
                .toList();
    }

    /** Claims the places of some probes, in the kernel and in these of their files. */
    synchronized void add(int owner, Probes probes, List<ProbedFile> files) {
        Map<FileId, Set<Integer>> pidsByFile = files.stream()
                .filter(file -> !file.sites().isEmpty())
                .collect(
                        Collectors.groupingBy(ProbedFile::id, Collectors.mapping(ProbedFile::pid, Collectors.toSet())));
        probes.filters().forEach((likeness, filters) -> {
            Set<Integer> pids = likeness.where() instanceof Overlaps.InFile place
                    ? pidsByFile.get(place.file())
                    : Set.of(ProbedFile.EVERYONE);
            if (pids != null) {
                Claim claim = new Claim(owner, filters, pids, false);
                List<Claim> claims = all.computeIfAbsent(likeness, _ -> new ArrayList<>());
                claims.replaceAll(old -> old.owner == owner ? claim : old);
                if (!claims.contains(claim)) {
                    claims.add(claim);
                }
            }
        });
    }

    /**
     * Says that a plan has left a file. It keeps its turn until all have: should the file come back, the others would
     * still pass over its hits.
     */
    public synchronized void release(int owner, FileId file) {
        all.forEach((likeness, claims) -> {
            if (likeness.where() instanceof Overlaps.InFile place
                    && place.file().equals(file)) {
                claims.replaceAll(old -> old.owner == owner ? new Claim(owner, old.filters, old.pids, true) : old);
            }
        });
        forget(_ -> false);
    }

    /** Forgets a plan that has been taken out of the trace, or that could not be attached. */
    public synchronized void withdraw(int owner) {
        forget(claim -> claim.owner == owner);
    }

    private void forget(Predicate<Claim> isGone) {
        all.values().forEach(claims -> claims.removeIf(isGone));
        all.values().removeIf(claims -> claims.stream().allMatch(Claim::isReleased));
    }
}
