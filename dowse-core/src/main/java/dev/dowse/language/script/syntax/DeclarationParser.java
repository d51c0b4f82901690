package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Token;
import dev.dowse.language.expr.Token.Kind;
import dev.dowse.language.expr.Tokens;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/** C's grammar for types, and for the definitions of structures, unions, enumerations and typedefs. */
final class DeclarationParser {
    private static final int MAX_DEPTH = 50;
    private static final Set<String> TAGS = Set.of("struct", "union", "enum");
    private static final Set<String> OF_INTEGERS = Set.of("signed", "unsigned", "char", "short", "int", "long");
    private static final Set<String> QUALIFIERS =
            Set.of("const", "volatile", "restrict", "__restrict", "__user", "__rcu", "__percpu", "__iomem");

    /** The types that a script has defined so far, and the enumeration of each enumerator. */
    record Definitions(Map<String, TypeName> types, Map<String, TypeName.Enumeration> enumerations) {}

    /** A name, which is empty in a cast, with the type that its declarator makes of the one before it. */
    private record Declarator(String name, UnaryOperator<TypeName> deriving) {}

    private final Tokens tokens;
    private final Definitions defined;
    private final Supplier<Syntax> expression;
    private int depth;

    DeclarationParser(Tokens tokens, Definitions defined, Supplier<Syntax> expression) {
        this.tokens = tokens;
        this.defined = defined;
        this.expression = expression;
    }

    /** Whether a token can only be the start of a type. */
    boolean startsType(Token token) {
        String word = token.text();
        return token.kind() == Kind.NAME
                && (TAGS.contains(word)
                        || QUALIFIERS.contains(word)
                        || word.matches("typeof|string")
                        || defined.types().containsKey(word)
                        || CTypes.named(word).isPresent());
    }

    /** Parses a type without a name, as in a cast. */
    TypeName type() {
        TypeName type = pointers(specifier(), 0);
        return suffixes().apply(type);
    }

    /** Parses a definition between clauses, whose semicolon can be left out. */
    void definition() {
        boolean isTypedef = tokens.takeWord("typedef");
        TypeName base = specifier();
        for (boolean more = isTypedef; more; more = tokens.take(",")) {
            Declarator declarator = declarator();
            if (declarator.name().isEmpty()) {
                throw tokens.expected("the type's new name");
            }
            defined.types().put(declarator.name(), declarator.deriving().apply(base));
        }
    }

    private void skipQualifiers() {
        while (tokens.peek().kind() == Kind.NAME
                && QUALIFIERS.contains(tokens.peek().text())) {
            tokens.next();
        }
    }

    private TypeName specifier() {
        skipQualifiers();
        Token first = tokens.expect(Kind.NAME, "a type");
        if (TAGS.contains(first.text())) {
            return tagged(first);
        }
        if (first.isWord("typeof")) {
            tokens.expect("(");
            TypeName type = nested(() -> startsType(tokens.peek()) ? type() : new TypeName.Of(expression.get()));
            tokens.expect(")");
            return type;
        }
        StringBuilder name = new StringBuilder(first.text());
        while (OF_INTEGERS.contains(first.text())
                && OF_INTEGERS.contains(tokens.peek().text())) {
            name.append(' ').append(tokens.next().text());
        }
        return new TypeName.Named(first.at(), name.toString());
    }

    private <T> T nested(Supplier<T> part) {
        if (depth == MAX_DEPTH) {
            throw new ExpressionException(tokens.at(), "this type is nested too deeply; define its parts first");
        }
        depth++;
        try {
            return part.get();
        } finally {
            depth--;
        }
    }

    private TypeName tagged(Token tag) {
        TypeName.Attributes attributes = attributes(TypeName.Attributes.NONE);
        boolean hasName = tokens.peek().kind() == Kind.NAME;
        String name = tag.text() + " " + (hasName ? tokens.next().text() : "{...}");
        if (hasName && !tokens.peek().is("{")) {
            return new TypeName.Named(tag.at(), name);
        }
        tokens.expect("{");
        TypeName type = tag.isWord("enum")
                ? enumeration(tag.at(), name)
                : new TypeName.Struct(
                        tag.at(), name, tag.isWord("union"), nested(this::fields), attributes(attributes));
        if (hasName && defined.types().put(name, type) != null) {
            throw new ExpressionException(tag.at(), name + " is defined twice; remove one definition");
        }
        return type;
    }

    private TypeName enumeration(int at, String name) {
        List<TypeName.Enumerator> all = new ArrayList<>();
        while (!tokens.take("}")) {
            String own = tokens.expect(Kind.NAME, "an enumerator").text();
            all.add(new TypeName.Enumerator(own, tokens.take("=") ? Optional.of(expression.get()) : Optional.empty()));
            if (!tokens.peek().is("}")) {
                tokens.expect(",");
            }
        }
        TypeName.Enumeration type = new TypeName.Enumeration(at, name, List.copyOf(all));
        all.forEach(enumerator -> defined.enumerations().put(enumerator.name(), type));
        return type;
    }

    private List<TypeName.Field> fields() {
        List<TypeName.Field> fields = new ArrayList<>();
        while (!tokens.take("}")) {
            if (tokens.take(";")) {
                continue;
            }
            TypeName base = specifier();
            do {
                Declarator declarator = declarator();
                fields.add(new TypeName.Field(
                        declarator.name(),
                        declarator.deriving().apply(base),
                        tokens.take(":") ? Optional.of(expression.get()) : Optional.empty(),
                        attributes(TypeName.Attributes.NONE)));
            } while (tokens.take(","));
            if (!tokens.peek().is("}")) {
                tokens.expect(";");
            }
        }
        return List.copyOf(fields);
    }

    private TypeName pointers(TypeName target, int count) {
        skipQualifiers();
        return count < MAX_DEPTH && tokens.take("*") ? pointers(new TypeName.Pointer(target), count + 1) : target;
    }

    private Declarator declarator() {
        skipQualifiers();
        if (tokens.take("*")) {
            Declarator rest = nested(this::declarator);
            return new Declarator(rest.name(), base -> rest.deriving().apply(new TypeName.Pointer(base)));
        }
        Declarator inner;
        if (tokens.take("(")) {
            inner = nested(this::declarator);
            tokens.expect(")");
        } else {
            inner = new Declarator(
                    tokens.peek().kind() == Kind.NAME ? tokens.next().text() : "", base -> base);
        }
        if (tokens.peek().is("(")) {
            // Only the address of a function can be a field, and to a script that is as a pointer to void.
            int at = tokens.at();
            skipBrackets();
            return new Declarator(inner.name(), _ -> inner.deriving().apply(new TypeName.Named(at, "void")));
        }
        UnaryOperator<TypeName> arrays = suffixes();
        return new Declarator(inner.name(), base -> inner.deriving().apply(arrays.apply(base)));
    }

    private UnaryOperator<TypeName> suffixes() {
        if (!tokens.take("[")) {
            return element -> element;
        }
        Optional<Syntax> count = tokens.peek().is("]") ? Optional.empty() : Optional.of(expression.get());
        tokens.expect("]");
        UnaryOperator<TypeName> inner = nested(this::suffixes);
        return element -> new TypeName.Array(inner.apply(element), count);
    }

    private void skipBrackets() {
        int open = 0;
        do {
            if (tokens.peek().kind() == Kind.END) {
                throw tokens.expected("')'");
            }
            Token token = tokens.next();
            open += token.is("(") ? 1 : token.is(")") ? -1 : 0;
        } while (open > 0);
    }

    /** Parses any attributes. A definition can be followed by a probe or a directive, which is not made of tokens. */
    private TypeName.Attributes attributes(TypeName.Attributes earlier) {
        boolean isPacked = earlier.isPacked();
        Optional<Syntax> alignment = earlier.alignment();
        while (tokens.comesNext("__attribute__") && tokens.takeWord("__attribute__")) {
            tokens.expect("(");
            tokens.expect("(");
            do {
                String name = tokens.expect(Kind.NAME, "an attribute").text().replace("__", "");
                isPacked |= name.equals("packed");
                if (name.equals("aligned")) {
                    tokens.expect("(");
                    alignment = Optional.of(expression.get());
                    tokens.expect(")");
                } else if (tokens.peek().is("(")) {
                    skipBrackets();
                }
            } while (tokens.take(","));
            tokens.expect(")");
            tokens.expect(")");
        }
        return new TypeName.Attributes(isPacked, alignment);
    }
}
