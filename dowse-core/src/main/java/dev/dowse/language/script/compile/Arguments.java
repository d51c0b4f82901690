package dev.dowse.language.script.compile;

import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import java.util.List;
import java.util.Optional;

/** The arguments of a call in a script. */
record Arguments(Syntax.Call call) {
    /** Throws unless the number of arguments is in range; {@code form} shows the user how to call the function. */
    Arguments require(int least, int most, String form) {
        if (count() < least || count() > most) {
            throw new ExpressionException(
                    call.at(),
                    call.function() + " does not take " + count() + (count() == 1 ? " argument" : " arguments")
                            + "; write " + form);
        }
        return this;
    }

    /** The one argument of a function that takes one; {@code what} shows the user what that is. */
    Syntax only(String what) {
        return require(1, 1, call.function() + "(" + what + ")").get(0);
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
