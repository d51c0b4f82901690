package dev.dowse.arch.x86;

import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import java.math.BigInteger;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the operands of USDT markers, such as {@code %edi} or {@code 16(%rbp,%rax,8)}. */
final class MarkerOperands {
    private static final Pattern MEMORY = Pattern.compile("([^(%]*)(?:\\((?:%(\\w+))?(?:,%(\\w+)(?:,([1248]))?)?\\))?");
    private static final Pattern SUMMAND = Pattern.compile("([+-]?)([^+-]+)");
    private static final Pattern NUMBER =
            Pattern.compile("(0[xX]\\p{XDigit}{1,16})|(0[bB][01]{1,64})|0[0-7]{0,22}|[1-9]\\d{0,19}");
    private static final Term UNKNOWN = new Term.Missing("the marker gives it in a form that dowse cannot read");

    private MarkerOperands() {}

    static Operand of(String operand, Type type, ObjectFile file, Term bias) {
        if (operand.startsWith("%")) {
            return Operand.of(type, Registers.named(operand.substring(1)).orElse(UNKNOWN));
        }
        if (operand.startsWith("$")) {
            return Operand.of(type, sum(operand.substring(1), file, bias));
        }
        Matcher memory = MEMORY.matcher(operand);
        if (!memory.matches()) {
            return Operand.of(type, UNKNOWN);
        }
        // Relative to the instruction pointer, a symbol stands for its own address.
        Term base = memory.group(2) == null || memory.group(2).equals("rip") ? Term.of(0) : register(memory.group(2));
        Term index = memory.group(3) == null ? Term.of(0) : register(memory.group(3));
        long scale = memory.group(4) == null ? 1 : Long.parseLong(memory.group(4));
        return new Operand(
                type,
                Storage.at(base.apply(Operator.ADD, index.apply(Operator.MULTIPLY, scale))
                        .apply(Operator.ADD, sum(memory.group(1), file, bias))));
    }

    private static Term register(String name) {
        return Registers.named(name).orElse(UNKNOWN);
    }

    private static Term sum(String text, ObjectFile file, Term bias) {
        Term sum = Term.of(0);
        for (MatchResult part : SUMMAND.matcher(text).results().toList()) {
            String word = part.group(2);
            Term value = Character.isDigit(word.charAt(0))
                    ? number(word)
                    : file.variable(word)
                            .map(symbol -> bias.plus(symbol.address()))
                            .orElse(new Term.Missing("the marker names a symbol that is not in the file's table"));
            sum = sum.apply(part.group(1).equals("-") ? Operator.SUBTRACT : Operator.ADD, value);
        }
        return sum;
    }

    /** Reads a number as the assembler does: a leading zero makes it octal. */
    private static Term number(String word) {
        Matcher number = NUMBER.matcher(word);
        if (!number.matches()) {
            return UNKNOWN;
        }
        int radix = number.group(1) != null ? 16 : number.group(2) != null ? 2 : word.startsWith("0") ? 8 : 10;
        return Term.of(new BigInteger(radix == 16 || radix == 2 ? word.substring(2) : word, radix).longValue());
    }
}
