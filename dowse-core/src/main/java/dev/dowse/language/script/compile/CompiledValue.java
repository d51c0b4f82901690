package dev.dowse.language.script.compile;

import com.google.protobuf.ByteString;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import java.util.List;
import java.util.stream.Stream;

/** What a script's expression stands for. */
sealed interface CompiledValue {
    ValueKind kind();

    /** This value, computed after a statement has run. */
    CompiledValue after(Term statement);

    record Whole(Type type, Term number) implements CompiledValue {
        static Whole unsigned(Term number) {
            return new Whole(CTypes.UNTYPED, number);
        }

        static Whole signed(Term number) {
            return new Whole(CTypes.LONG, number);
        }

        Operand operand() {
            return Operand.of(type, number);
        }

        /**
         * This number in 64 bits. A narrow unsigned one stays unsigned, unlike in C's promotion; a boolean is signed.
         */
        Whole widened() {
            return type instanceof Type.Pointer
                    ? this
                    : type.signed() || type.equals(CTypes.BOOL) ? signed(number) : unsigned(number);
        }

        @Override
        public ValueKind kind() {
            return new ValueKind.Whole(type);
        }

        @Override
        public Whole after(Term statement) {
            return new Whole(type, Steps.inTurn(statement, number));
        }
    }

    /** A string. No more than {@code limit} of its characters count. */
    record Text(Characters characters, int limit, boolean isOwn) implements CompiledValue {
        /** A string whose contents the target can choose. */
        Text(Characters characters, int limit) {
            this(characters, limit, false);
        }

        static Text of(ByteString bytes) {
            return new Text(new Characters.Literal(bytes), bytes.size(), true);
        }

        /** A constant string with the UTF-8 bytes of a text from outside the script. */
        static Text encoding(String text) {
            return of(ByteString.copyFromUtf8(text));
        }

        /** This string, marked as chosen by the target, as the names of its functions are. */
        Text foreign() {
            return new Text(characters, limit);
        }

        /** The characters as they are compared: those in memory are cut to the limit. */
        Characters limited() {
            return characters instanceof Characters.InMemory(Term address, Term length, Characters.Form form)
                    ? new Characters.InMemory(address, least(length, limit), form)
                    : characters;
        }

        static Term least(Term length, int limit) {
            return Term.choice(length.apply(Operator.LESS, limit), length, Term.of(limit));
        }

        @Override
        public ValueKind kind() {
            return new ValueKind.Text(
                    limit,
                    characters instanceof Characters.InMemory text && text.form() == Characters.Form.BUFFER,
                    isOwn);
        }

        /** Only a text in memory can depend on a statement. */
        @Override
        public Text after(Term statement) {
            return characters instanceof Characters.InMemory(Term address, Term length, Characters.Form form)
                    ? new Text(new Characters.InMemory(Steps.inTurn(statement, address), length, form), limit, isOwn)
                    : this;
        }
    }

    /** A value made of the parts that its kind has. They can be computed once {@code before} has run. */
    record Compound(@Override ValueKind kind, Term before, List<CompiledValue> parts) implements CompiledValue {
        static Compound of(ValueKind kind, Term... words) {
            return new Compound(
                    kind,
                    Steps.NOTHING,
                    Stream.of(words).<CompiledValue>map(Whole::unsigned).toList());
        }

        @Override
        public Compound after(Term statement) {
            return new Compound(kind, Steps.inTurn(statement, before), parts);
        }
    }
}
