package dev.dowse.language.script.compile;

import com.google.protobuf.ByteString;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What a script's expression stands for. Computing it changes nothing that the script can see; see {@link Effects}. */
sealed interface CompiledValue {
    ValueKind kind();

    /** This value, computed after a statement has run. */
    CompiledValue after(Term statement);

    /** Whether it is known before the script runs. */
    default boolean isConstant() {
        return switch (this) {
            case Whole whole -> whole.number() instanceof Term.Constant;
            case Text text -> text.literal().isPresent();
            case Compound compound ->
                compound.before().equals(Steps.NOTHING)
                        && compound.parts().stream().allMatch(CompiledValue::isConstant);
            case Foreign _ -> false;
        };
    }

    record Whole(Type type, Term number) implements CompiledValue {
        static Whole unsigned(Term number) {
            return new Whole(CTypes.UNTYPED, number);
        }

        static Whole signed(Term number) {
            return new Whole(CTypes.LONG, number);
        }

        static Whole signed(long number) {
            return signed(Term.of(number));
        }

        /** A boolean, from a term that is 0 or 1. */
        static Whole truth(Term number) {
            return new Whole(CTypes.BOOL, number);
        }

        static Whole truth(boolean holds) {
            return truth(Term.of(holds ? 1 : 0));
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

        /** Whether it is printed by a name, as a boolean or an enumerator is. */
        boolean hasName() {
            return ValueKind.Whole.isTruth(type) || type instanceof Type.Enumeration;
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

    /** A place in the script's memory that has a string and its NUL, once {@code before} has run. */
    record Home(int place, Term before) {}

    /** A string. No more than {@code limit} of its characters count. */
    record Text(Characters characters, int limit, boolean isOwn, Optional<Home> home) implements CompiledValue {
        /** A string whose contents the target can choose. */
        Text(Characters characters, int limit) {
            this(characters, limit, false, Optional.empty());
        }

        static Text of(ByteString bytes) {
            return new Text(new Characters.Literal(bytes), bytes.size(), true, Optional.empty());
        }

        /** A constant string with the UTF-8 bytes of a text from outside the script. */
        static Text encoding(String text) {
            return of(ByteString.copyFromUtf8(text));
        }

        /** This string, marked as chosen by the target, as the names of its functions are. */
        Text foreign() {
            return new Text(characters, limit, false, home);
        }

        Optional<ByteString> literal() {
            return characters instanceof Characters.Literal(ByteString bytes) ? Optional.of(bytes) : Optional.empty();
        }

        static Term least(Term length, int limit) {
            return Term.choice(length.apply(Operator.LESS, limit), length, Term.of(limit));
        }

        @Override
        public ValueKind.Text kind() {
            return new ValueKind.Text(
                    limit,
                    characters instanceof Characters.InMemory text && text.form() == Characters.Form.BUFFER,
                    isOwn);
        }

        /** Only a text in memory can depend on a statement. */
        @Override
        public Text after(Term statement) {
            return characters instanceof Characters.InMemory(Term address, Term length, Characters.Form form)
                    ? new Text(
                            new Characters.InMemory(Steps.inTurn(statement, address), length, form),
                            limit,
                            isOwn,
                            home.map(own -> new Home(own.place(), Steps.inTurn(statement, own.before()))))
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

        static Compound tuple(List<CompiledValue> parts, List<String> names) {
            return new Compound(
                    new ValueKind.Tuple(parts.stream().map(CompiledValue::kind).toList(), names), Steps.NOTHING, parts);
        }

        @Override
        public Compound after(Term statement) {
            return new Compound(kind, Steps.inTurn(statement, before), parts);
        }
    }

    /** A value with a type of C's, where it lies. Once it has been read, only a structure or an array is still this. */
    record Foreign(Operand operand) implements CompiledValue {
        @Override
        public ValueKind.Copy kind() {
            return new ValueKind.Copy(operand.type());
        }

        @Override
        public Foreign after(Term statement) {
            return new Foreign(new Operand(
                    operand.type(),
                    Storage.at(Steps.inTurn(statement, operand.storage().address()))));
        }
    }
}
