package dev.dowse.capture.sources;

import dev.dowse.language.expr.Routines;
import dev.dowse.plan.SyscallFilter;
import dev.dowse.plan.SyscallPlan;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The syscalls that several plans want together. Each is taken if any plan's filter passes.
 *
 * @param stepsInReserve the most that the routines can take which are needed as the plans are taken out, in any order
 */
public record SyscallSelection(BitSet wanted, Map<Integer, SyscallFilter> filters, long stepsInReserve) {
    public static SyscallSelection of(List<SyscallPlan> plans) {
        BitSet wanted = new BitSet();
        BitSet unfiltered = new BitSet();
        Map<Integer, SyscallFilter> filters = new HashMap<>();
        for (SyscallPlan plan : plans) {
            wanted.or(plan.ids());
            plan.ids().stream().filter(id -> !plan.filters().containsKey(id)).forEach(unfiltered::set);
            plan.filters().forEach((id, filter) -> filters.merge(id, filter, SyscallFilter::or));
        }
        // Each removal makes at most one routine for a syscall, which is no longer than that of all its filters.
        record Need(SyscallFilter longest, long routines) {}
        Set<Need> needs = filters.entrySet().stream()
                .map(each -> new Need(
                        each.getValue(),
                        plans.stream()
                                .filter(plan -> plan.ids().get(each.getKey()))
                                .count()))
                .collect(Collectors.toSet());
        long reserve = needs.stream()
                .mapToLong(need ->
                        need.routines() * Routines.sizeOfGuard(need.longest().conditions()))
                .sum();
        filters.keySet().removeIf(unfiltered::get);
        return new SyscallSelection(wanted, filters, reserve);
    }
}
