package dev.dowse.language.script.compile;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import java.util.List;
import java.util.Optional;

/** Those of a call. */
record Arguments(Syntax.Call call) {
    /** {@code form} shows how it is called. */
    Arguments require(int least, int most, String form) {
        if (count() < least || count() > most) {
            throw new ExpressionException(
                    call.at(),
                    call.function() + " does not take " + count() + (count() == 1 ? " argument" : " arguments")
                            + "; write " + form);
        }
        return this;
    }

    int count() {
        return call.arguments().size();
    }

    Syntax get(int index) {
        return call.arguments().get(index);
    }

    Optional<Syntax> optional(int index) {
        return index < count() ? Optional.of(get(index)) : Optional.empty();
    }

    List<Syntax> from(int index) {
        return call.arguments().subList(index, count());
    }
}
