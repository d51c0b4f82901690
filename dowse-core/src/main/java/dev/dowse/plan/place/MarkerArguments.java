package dev.dowse.plan.place;

import dev.dowse.arch.Architecture;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a USDT argument: a size and a sign, such as {@code -4@}, and then an operand in the assembler's syntax. */
final class MarkerArguments {
    private static final Pattern SIZED = Pattern.compile("(-?)([1248])(f?)@(.*)");

    private MarkerArguments() {}

    static Type type(String argument) {
        Matcher sized = SIZED.matcher(argument);
        if (!sized.matches()) {
            return CTypes.UNTYPED;
        }
        int size = Integer.parseInt(sized.group(2));
        boolean signed = !sized.group(1).isEmpty();
        if (!sized.group(3).isEmpty()) {
            return new Type.Real(size == Float.BYTES ? "float" : "double", size);
        }
        // An unsigned 8-byte argument may be a pointer, so it gets no type.
        return size == Long.BYTES && !signed
                ? CTypes.UNTYPED
                : CTypes.whole((signed ? "int" : "uint") + size * Byte.SIZE + "_t", size, signed);
    }

    static Operand operand(String argument, ObjectFile file, Term bias) {
        return Architecture.HOST.markerOperand(
                argument.substring(argument.indexOf('@') + 1), type(argument), file, bias);
    }
}
