package dev.dowse.language.script.compile;

import dev.dowse.language.expr.Syntax;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The names of a block, a loop, or a frame: the body of a clause, or of a macro at one of its calls. */
final class LexicalScope {
    /** What a name stands for. */
    sealed interface Binding {}

    /** A variable, by the scope that has it. */
    record Local(LexicalScope owner, String name) implements Binding {}

    /** A macro's argument, which is compiled wherever its parameter is used, with the names of the call. */
    record Argument(Syntax syntax, LexicalScope scope) implements Binding {}

    record MapName(String name) implements Binding {}

    /** The labels that {@code break} and {@code continue} leave. */
    record Exits(int ofLoop, int ofTurn) {}

    /** The same in each pass, so that what is learnt of its variables can be kept. */
    final String id;

    final LexicalScope frame;

    /** Where the script has the call that this is part of. */
    final int callSite;

    /** How many macros' calls this is inside. */
    final int calls;

    final Optional<Exits> exits;
    final Map<String, Binding> names = new HashMap<>();

    /** The places of the variables that this scope has, if their kinds are known. */
    final Map<String, Integer> places = new HashMap<>();

    /** In a frame, the variables that a block has had without a {@code let}. */
    final Set<String> implicit = new HashSet<>();

    private final Optional<LexicalScope> parent;

    private LexicalScope(String id, Optional<LexicalScope> parent, int callSite, int calls, Optional<Exits> exits) {
        this.id = id;
        this.parent = parent;
        this.frame = parent.map(outer -> outer.frame).orElse(this);
        this.callSite = callSite;
        this.calls = calls;
        this.exits = exits;
    }

    static LexicalScope ofClause() {
        return new LexicalScope("", Optional.empty(), 0, 0, Optional.empty());
    }

    LexicalScope block(int at) {
        return new LexicalScope(id + "/" + at, Optional.of(this), callSite, calls, exits);
    }

    LexicalScope loop(int at, Exits own) {
        return new LexicalScope(id + "/" + at, Optional.of(this), callSite, calls, Optional.of(own));
    }

    LexicalScope call(int at) {
        return new LexicalScope(id + ">" + at, Optional.empty(), inScript(at), calls + 1, Optional.empty());
    }

    /** The place to point to for a place, which may be in the library of macros. */
    int inScript(int at) {
        return at >= Library.ORIGIN ? callSite : at;
    }

    Optional<Binding> find(String name) {
        return Optional.ofNullable(names.get(name)).or(() -> parent.flatMap(outer -> outer.find(name)));
    }
}
