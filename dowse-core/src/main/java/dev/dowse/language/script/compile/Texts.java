package dev.dowse.language.script.compile;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.script.model.NameTable;
import dev.dowse.language.script.model.Payload;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.linux.sys.ByteStrings;
import dev.dowse.wording.Setting;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** Compares, searches and joins strings, a word at a time where it can. Words have their first byte lowest. */
record Texts(Lowering lowering) {
    private static final long LOW_BITS = 0x0101010101010101L;
    private static final long HIGH_BITS = LOW_BITS << 7;

    /** How many places one turn of a search for a string in quotes looks at. */
    private static final int SEARCHED_IN_TURN = 8;

    static boolean isText(CompiledValue value) {
        return value instanceof CompiledValue.Text || value.kind() instanceof ValueKind.Named;
    }

    static CompiledValue.Text literal(int at, ByteString bytes) {
        if (bytes.size() > Abi.MAX_TEXT) {
            throw new ExpressionException(at, "this string is over " + Abi.MAX_TEXT + " bytes; shorten it");
        }
        return CompiledValue.Text.of(ByteStrings.split(bytes, 0).getFirst());
    }

    /** A value that has to be a string, spelt out if it is a number's name. */
    CompiledValue.Text text(int at, CompiledValue value) {
        if (value.kind() instanceof ValueKind.Named(NameTable table)) {
            return (CompiledValue.Text) lowering.layout.settled(at, value, table.asText());
        }
        if (value instanceof CompiledValue.Text text) {
            return text;
        }
        throw new ExpressionException(at, "this is not a string; read a pointer's string with str()");
    }

    /** A string in the hit's memory, where a NUL ends it. */
    CompiledValue.Home home(int at, CompiledValue.Text text) {
        return text.home().or(() -> kept(at, text).home()).orElseThrow();
    }

    private CompiledValue.Text kept(int at, CompiledValue.Text text) {
        return (CompiledValue.Text) lowering.layout.settled(at, text, text.kind());
    }

    /** Where a pointer points, or where an array or a string is. */
    Term addressOf(Syntax source, CompiledValue value) {
        if (value instanceof CompiledValue.Foreign(Operand operand)
                && !operand.type().isScalar()) {
            return lowering.expressions.inMemory(source.at(), operand).storage().address();
        }
        if (!isText(value)) {
            return Expressions.whole(source, value).number();
        }
        CompiledValue.Text text = text(source.at(), value);
        return ((Characters.InMemory) (text.literal().isPresent() ? kept(source.at(), text) : text).characters())
                .address();
    }

    /** The string at an address, of up to {@code length} bytes. The length is computed once, ahead of the address. */
    CompiledValue.Text read(Syntax source, CompiledValue given, Term length, int limit) {
        Term address = addressOf(source, given);
        if (length instanceof Term.Constant) {
            return new CompiledValue.Text(new Characters.InMemory(address, length, Characters.Form.TERMINATED), limit);
        }
        int place = lowering.layout.word(source.at());
        return new CompiledValue.Text(
                        new Characters.InMemory(address, Steps.fetch(place), Characters.Form.TERMINATED), limit)
                .after(Steps.keep(place, length));
    }

    Term equal(int at, CompiledValue left, CompiledValue right) {
        if (left.isConstant() && !right.isConstant()) {
            return equal(at, right, left);
        }
        if (left
                        instanceof
                        CompiledValue.Compound(ValueKind.Named(NameTable table), Term before, List<CompiledValue> parts)
                && right
                        instanceof
                        CompiledValue.Text(Characters.Literal(ByteString name), int _, boolean _, Optional<?> _)
                && !name.toStringUtf8().equals(table.unknown)) {
            return Steps.inTurn(
                    before,
                    table.names().entrySet().stream()
                            .filter(entry -> entry.getValue().equals(name.toStringUtf8()))
                            .map(entry -> ((CompiledValue.Whole) parts.getFirst())
                                    .number()
                                    .apply(Operator.EQUAL, entry.getKey()))
                            .findFirst()
                            .orElse(Term.of(0)));
        }
        return agree(at, text(at, left), text(at, right), Term.of(Abi.MAX_TEXT + 1));
    }

    /** Whether two strings are the same as far as {@code most} bytes go. */
    Term agree(int at, CompiledValue.Text left, CompiledValue.Text right, Term most) {
        if (left.literal().isPresent() && right.literal().isEmpty()) {
            return agree(at, right, left, most);
        }
        if (right.literal().isPresent() && most instanceof Term.Constant(long length) && length >= 0) {
            ByteString wanted = start(right.literal().get(), length);
            return left.literal().isPresent()
                    ? Term.of(start(left.literal().get(), length).equals(wanted) ? 1 : 0)
                    : startsWith(at, left, wanted);
        }
        CompiledValue.Home first = home(at, left);
        CompiledValue.Home second = home(at, right);
        int offset = lowering.layout.word(at);
        int rest = lowering.layout.word(at);
        int nuls = lowering.layout.word(at);
        int difference = lowering.layout.word(at);
        Term word = Steps.fetchAt(first.place(), Steps.fetch(offset));
        Term isLast = Steps.fetch(rest).apply(Operator.LESS, Long.BYTES);
        Term withinRest = Term.of(1)
                .apply(Operator.SHIFT_LEFT, Steps.fetch(rest).apply(Operator.MULTIPLY, Byte.SIZE))
                .plus(-1);
        return Steps.inTurn(
                first.before(),
                second.before(),
                Steps.keep(rest, most),
                Steps.keep(offset, Term.of(0)),
                loop(
                        at,
                        leave -> Steps.inTurn(
                                Steps.keep(nuls, nulsIn(word)),
                                Steps.keep(
                                        difference,
                                        word.apply(Operator.XOR, Steps.fetchAt(second.place(), Steps.fetch(offset)))
                                                .apply(Operator.AND, throughFirst(Steps.fetch(nuls)))
                                                .apply(Operator.AND, Term.choice(isLast, withinRest, Term.of(-1)))),
                                when(
                                        Steps.fetch(difference)
                                                .apply(Operator.OR, Steps.fetch(nuls))
                                                .apply(Operator.OR, isLast),
                                        leave),
                                Steps.increase(offset, Long.BYTES),
                                Steps.increase(rest, -Long.BYTES))),
                Steps.fetch(difference).not());
    }

    /** The first bytes of a string, of which its NUL is one. */
    private static ByteString start(ByteString text, long length) {
        return length > text.size() ? text.concat(ByteStrings.of((byte) 0)) : text.substring(0, (int) length);
    }

    /** A string of the target's is read as far as the bytes go, whatever its limit. */
    private Term startsWith(int at, CompiledValue.Text text, ByteString bytes) {
        int characters = ByteStrings.split(bytes, 0).getFirst().size();
        if (text.home().isPresent()) {
            CompiledValue.Home home = text.home().get();
            if (characters > text.limit() && !text.isOwn() && lowering.findings.isLimit(text.limit())) {
                throw new ExpressionException(
                        at,
                        "a string that is kept has up to " + text.limit() + " bytes, so it can never equal one of "
                                + characters + "; compare str() itself, or raise " + Setting.SCRIPT_STRING_LIMIT);
            }
            return Steps.inTurn(
                    home.before(),
                    characters > text.limit()
                            ? Term.of(0)
                            : matches(offset -> Steps.fetch(home.place() + offset), bytes));
        }
        Characters.InMemory source = (Characters.InMemory) text.characters();
        int limit = Math.min(bytes.size(), Abi.MAX_TEXT);
        int size = new ValueKind.Text(limit, false, false).size();
        int place = lowering.layout.reserve(at, size);
        return Steps.inTurn(
                Steps.keepText(
                        place, Abi.STEP_LENIENT, source, limit, source.form() == Characters.Form.TERMINATED ? 0 : size),
                matches(offset -> Steps.fetch(place + offset), bytes));
    }

    /** Whether the words at some offsets start with some bytes. What follows a string's NUL never decides that. */
    private static Term matches(IntFunction<Term> wordAt, ByteString bytes) {
        List<Term> wanted = ScratchValues.wordsOf(bytes, Math.ceilDiv(bytes.size(), Long.BYTES) * Long.BYTES);
        return IntStream.range(0, wanted.size())
                .mapToObj(i -> wordAt.apply(i * Long.BYTES)
                        .extended((bytes.size() - i * Long.BYTES) * Byte.SIZE, false)
                        .apply(Operator.EQUAL, wanted.get(i)))
                .reduce((all, next) -> all.apply(Operator.AND, next))
                .orElse(Term.of(1));
    }

    /** Zero if a word has no NUL; otherwise its lowest bit that is set is the highest of the first NUL. */
    private static Term nulsIn(Term word) {
        return word.plus(-LOW_BITS)
                .apply(Operator.AND, word.apply(Operator.XOR, -1))
                .apply(Operator.AND, HIGH_BITS);
    }

    /** A mask of the bits up to the lowest that is set, or of all if none is. */
    private static Term throughFirst(Term bits) {
        return bits.apply(Operator.XOR, bits.plus(-1));
    }

    private static Term when(Term condition, Term statement) {
        return Term.choice(condition, statement, Steps.NOTHING);
    }

    /** A loop, whose turn is made from the statement that leaves it. */
    private Term loop(int at, UnaryOperator<Term> turn) {
        int label = lowering.label();
        return new Term.Labelled(
                label, new Term.Loop(lowering.scope().inScript(at), turn.apply(new Term.Leave(label))));
    }

    Term length(int at, CompiledValue.Text text) {
        if (text.literal().isPresent()) {
            return Term.of(text.limit());
        }
        CompiledValue.Home home = home(at, text);
        return Steps.inTurn(home.before(), lengthAt(at, home.place()));
    }

    private Term lengthAt(int at, int place) {
        int offset = lowering.layout.word(at);
        Term nuls = nulsIn(Steps.fetchAt(place, Steps.fetch(offset)));
        return Steps.inTurn(
                Steps.keep(offset, Term.of(0)),
                loop(at, leave -> Steps.inTurn(when(nuls, leave), Steps.increase(offset, Long.BYTES))),
                Steps.step(Abi.STEP_BIT_LENGTH, 0, throughFirst(nuls))
                        .apply(Operator.DIVIDE, Byte.SIZE)
                        .apply(Operator.ADD, Steps.fetch(offset))
                        .plus(-1));
    }

    private static Term byteAt(int place, Term offset) {
        return Steps.fetchAt(place, offset).extended(Byte.SIZE, false);
    }

    /** A string's character; 0 past its end. */
    CompiledValue character(int at, CompiledValue value, Term position) {
        CompiledValue.Text text = text(at, value);
        if (position instanceof Term.Constant(long index)) {
            if (index < 0 || index > text.limit()) {
                throw new ExpressionException(at, "this is outside the string; count from 0");
            }
            if (text.literal().isPresent()) {
                return Conversions.to(
                        ScriptTypes.CHARACTER,
                        Term.of(index == text.limit() ? 0 : text.literal().get().byteAt((int) index)));
            }
        }
        CompiledValue.Home home = home(at, text);
        int index = lowering.layout.word(at);
        Term isInside = position.equals(Term.of(0))
                ? Term.of(1)
                : Steps.fetch(index).apply(Operator.LESS, lengthAt(at, home.place()));
        return Conversions.to(
                        ScriptTypes.CHARACTER,
                        Term.choice(isInside, byteAt(home.place(), Steps.fetch(index)), Term.of(0)))
                .after(Steps.inTurn(home.before(), Steps.keep(index, position)));
    }

    /** Where a string first has another in it, or -1. */
    Term search(int at, CompiledValue.Text whole, CompiledValue.Text part) {
        CompiledValue.Home home = home(at, whole);
        int index = lowering.layout.word(at);
        Function<Term, Term> ending = leave -> when(
                byteAt(home.place(), Steps.fetch(index)).not(), Steps.inTurn(Steps.keep(index, Term.of(-1)), leave));
        Term searching;
        if (part.literal().isPresent()) {
            Term isHere = matches(
                    offset -> Steps.fetchAt(home.place() + offset, Steps.fetch(index)),
                    part.literal().get());
            int places = part.limit() > 2 * Long.BYTES ? 1 : SEARCHED_IN_TURN;
            searching = loop(
                    at,
                    leave -> Steps.inTurn(Collections.nCopies(
                            places, Steps.inTurn(when(isHere, leave), ending.apply(leave), Steps.increase(index, 1)))));
        } else {
            CompiledValue.Home wanted = home(at, part);
            int matched = lowering.layout.word(at);
            Term next = byteAt(wanted.place(), Steps.fetch(matched));
            Term found = byteAt(home.place(), Steps.fetch(index).apply(Operator.ADD, Steps.fetch(matched)));
            searching = Steps.inTurn(
                    wanted.before(),
                    Steps.keep(matched, Term.of(0)),
                    loop(
                            at,
                            leave -> Steps.inTurn(
                                    when(next.not(), leave),
                                    ending.apply(leave),
                                    Term.choice(
                                            next.apply(Operator.EQUAL, found),
                                            Steps.increase(matched, 1),
                                            Steps.inTurn(Steps.keep(matched, Term.of(0)), Steps.increase(index, 1))))));
        }
        return Steps.inTurn(home.before(), Steps.keep(index, Term.of(0)), searching, Steps.fetch(index));
    }

    /** One string after another. They are appended as a record's are, whose cursor is put back afterwards. */
    CompiledValue.Text joined(int at, CompiledValue.Text first, CompiledValue.Text second) {
        if (first.literal().isPresent() && second.literal().isPresent()) {
            CompiledValue.Text both =
                    literal(at, first.literal().get().concat(second.literal().get()));
            return first.isOwn() && second.isOwn() ? both : both.foreign();
        }
        int cursor = lowering.layout.word(at);
        int place =
                lowering.layout.reserve(at, first.kind().size() + second.kind().size());
        Term joining = Steps.inTurn(
                Steps.keep(cursor, Steps.CURSOR),
                Steps.keep(Abi.SCRIPT_CURSOR, Term.of(place)),
                append(at, first),
                Steps.increase(Abi.SCRIPT_CURSOR, -Payload.AFTER_TEXT),
                append(at, second),
                Steps.keep(Abi.SCRIPT_CURSOR, Steps.fetch(cursor)));
        return new CompiledValue.Text(
                        new Characters.InMemory(
                                Steps.addressOf(place), Characters.UNBOUNDED, Characters.Form.TERMINATED),
                        Math.min(
                                first.limit() + second.limit(),
                                Math.max(lowering.findings.textLimit, Math.max(first.limit(), second.limit()))),
                        first.isOwn() && second.isOwn(),
                        Optional.empty())
                .after(joining);
    }

    /** Copies a string to the cursor, and moves that on. */
    Term append(int at, CompiledValue.Text text) {
        boolean endsItself =
                text.characters() instanceof Characters.InMemory own && own.form() == Characters.Form.TERMINATED;
        Characters.InMemory source = (Characters.InMemory) (endsItself ? text : kept(at, text)).characters();
        return Steps.keepText(0, Abi.STEP_APPENDS, source, text.limit(), 0);
    }
}
