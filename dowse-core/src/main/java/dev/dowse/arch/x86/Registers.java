package dev.dowse.arch.x86;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Term;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The registers of x86-64, by their DWARF numbers. */
final class Registers {
    static final int RAX = 0;
    static final int RDX = 1;
    static final int RBP = 6;
    static final int RSP = 7;
    static final int COUNT = 16;

    /** rbx, rbp, rsp and r12 to r15, which a function leaves as it has found them. */
    static final Set<Integer> PRESERVED = Set.of(3, RBP, RSP, 12, 13, 14, 15);

    static final Term SP = new Term.Input(RSP);

    private static final List<String> NAMED = List.of("ax", "dx", "cx", "bx", "si", "di", "bp", "sp");
    private static final Pattern NUMBERED = Pattern.compile("r([89]|1[0-5])([dwbl]?)");

    private Registers() {}

    static Term numbered(long number) {
        return number >= 0 && number <= Abi.INPUT_IP ? new Term.Input((int) number) : Term.Missing.IN_FLOAT_REGISTER;
    }

    /** A register or a part of one, as the assembler names it, without its "%". */
    static Optional<Term> named(String name) {
        Matcher numbered = NUMBERED.matcher(name);
        if (numbered.matches()) {
            int bits = numbered.group(2).isEmpty() ? 64 : name.endsWith("d") ? 32 : name.endsWith("w") ? 16 : 8;
            return Optional.of(numbered(Integer.parseInt(numbered.group(1))).extended(bits, false));
        }
        for (int i = 0; i < NAMED.size(); i++) {
            String word = NAMED.get(i);
            int form = List.of("r" + word, "e" + word, word, word.replace("x", "") + "l")
                    .indexOf(name);
            if (form >= 0) {
                return Optional.of(numbered(i).extended(Long.SIZE >> form, false));
            }
            if (word.endsWith("x") && name.equals(word.replace('x', 'h'))) {
                return Optional.of(numbered(i).apply(Operator.SHIFT_RIGHT, 8).extended(8, false));
            }
        }
        return Optional.ofNullable(
                switch (name) {
                    case "rip" -> Term.Input.IP;
                    case "rflags", "eflags" -> Term.Input.FLAGS;
                    default -> name.matches("[xyz]mm\\d+") ? Term.Missing.IN_FLOAT_REGISTER : null;
                });
    }
}
