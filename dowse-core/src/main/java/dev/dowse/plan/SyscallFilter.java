package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.Signature;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.language.expr.Compiler;
import dev.dowse.language.expr.Term;
import dev.dowse.request.EventSpec;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import dev.dowse.wording.Suggestions;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** A syscall is taken if one of the conditions holds. */
public record SyscallFilter(List<Term> conditions, boolean waitsForReturn) {
    public SyscallFilter or(SyscallFilter other) {
        return new SyscallFilter(
                Stream.concat(conditions.stream(), other.conditions.stream())
                        .distinct()
                        .toList(),
                waitsForReturn || other.waitsForReturn);
    }

    /**
     * Compiles the items' filters, by syscall id. A syscall for which no item's filter is valid is cleared in {@code
     * chosen}.
     */
    static Map<Integer, SyscallFilter> compile(List<EventSpec.Syscalls> items, BitSet chosen, List<String> notices) {
        if (items.stream().allMatch(item -> item.filter().isEmpty())) {
            return Map.of();
        }
        BitSet filtered = (BitSet) chosen.clone();
        items.stream()
                .filter(item -> item.filter().isEmpty() && !item.excluded())
                .forEach(item -> filtered.andNot(SyscallChoice.of(List.of(item), false)));

        Map<Integer, SyscallFilter> filters = new HashMap<>();
        for (EventSpec.Syscalls item : items) {
            item.filter()
                    .ifPresent(text -> compile(item, text, notices).forEach((id, filter) -> {
                        if (filtered.get(id)) {
                            filters.merge(id, filter, SyscallFilter::or);
                        }
                    }));
        }
        filtered.stream().filter(id -> !filters.containsKey(id)).forEach(chosen::clear);
        return Map.copyOf(filters);
    }

    private static Map<Integer, SyscallFilter> compile(EventSpec.Syscalls item, String text, List<String> notices) {
        ProbeCompiler.Expression expression = new ProbeCompiler.Expression(text);
        BitSet ids = SyscallChoice.of(List.of(item), false);
        Map<Integer, SyscallFilter> filters = new HashMap<>();
        SyscallTable table = SyscallTable.get();
        ids.stream().forEach(id -> {
            Signature signature = id < Abi.OTHER_SYSCALLS ? table.signature(id) : table.signature(-1, false);
            SyscallNames names = new SyscallNames(signature);
            expression
                    .compile(new Compiler(names)::condition)
                    .map(term -> new SyscallFilter(List.of(term), term.needsReturn() || names.usesOutput()))
                    .filter(found -> found.canDecide(signature))
                    .ifPresent(found -> filters.put(id, found));
        });
        expression.requireUsed();
        if (filters.isEmpty()) {
            throw new RequestException("'" + text + "' waits for a return, which " + item.pattern()
                    + " has only in another program, or not at all; use " + Setting.FAILURES_ONLY + " or "
                    + Setting.ERRORS + " for the result");
        }
        List<String> senseless = table.entries().stream()
                .filter(entry ->
                        entry.id() < Abi.COMPAT_BASE && ids.get(entry.id()) && !filters.containsKey(entry.id()))
                .map(SyscallTable.Entry::name)
                .toList();
        if (!senseless.isEmpty()) {
            notices.add("not tracing " + Suggestions.few(senseless) + ": '" + text + "' has no meaning there");
        }
        return filters;
    }

    /**
     * Whether the filter can be evaluated for a syscall. After a successful exec, the arguments point into another
     * program.
     */
    private boolean canDecide(Signature signature) {
        return !waitsForReturn || (signature.returns() && !(signature.executes() && readsMemory()));
    }

    private boolean readsMemory() {
        return conditions.stream()
                .anyMatch(condition -> condition.contains(term -> term instanceof Term.Load
                        || (term instanceof Term.TextOrder order
                                && !order.parts().isEmpty())));
    }
}
