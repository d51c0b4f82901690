package dev.dowse.language.script.compile;

import dev.dowse.arch.Architecture;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Names;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.plan.kernel.KernelTypes;
import dev.dowse.plan.place.Suggestions;
import dev.dowse.request.EventSpec;
import java.util.Locale;
import java.util.Optional;

/** What the expressions of a probe hit can name, apart from the script's own: what its place has, and then the kernel's types. */
record ProbeHitNames(ProbeHit hit, KernelTypes kernel) implements Names {
    /** Always empty: as in bpftrace, a parameter or a field is named through {@code args}. */
    @Override
    public Optional<Operand> local(String name) {
        return Optional.empty();
    }

    /** A global of user code is found from the place of the function's entry, which a return does not have. */
    @Override
    public Optional<Operand> global(String name) {
        return hit.names()
                .filter(_ -> !hit.isReturn())
                .flatMap(names -> names.global(name))
                .or(() -> kernel.enumerator(name).map(value -> Operand.of(CTypes.LONG, Term.of(value))));
    }

    @Override
    public Optional<Type> type(String name) {
        return hit.names().flatMap(names -> names.type(name)).or(() -> kernel.named(name));
    }

    @Override
    public Optional<Operand> argument(int index) {
        return Optional.empty();
    }

    @Override
    public Optional<Operand> result() {
        return Optional.empty();
    }

    @Override
    public Optional<RegisterNames> registers() {
        return hit.point().hasThread() && !hit.is(EventSpec.Probe.Kind.TRACEPOINT)
                ? Optional.of(Architecture.HOST)
                : Optional.empty();
    }

    @Override
    public String advice(String name) {
        if (!hit.isReturn() && hit.names().flatMap(names -> names.local(name)).isPresent()) {
            return "write args." + name;
        }
        return name.equals(name.toUpperCase(Locale.ROOT))
                ? "macros are not known, so write its value"
                : Suggestions.orElse(name, Builtins.NAMES, "a variable starts with $, and a map with @");
    }
}
