package dev.dowse.language.expr;

import dev.dowse.abi.Abi;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The registers of x86-64, by their DWARF numbers, and the evaluator's other inputs. */
public final class Registers {
    public static final int RAX = 0;
    public static final int RDX = 1;
    public static final int RBP = 6;
    public static final int RSP = 7;
    public static final int COUNT = 16;

    public static final Term SP = new Term.Input(RSP);
    public static final Term IP = new Term.Input(Abi.INPUT_IP);
    public static final Term FLAGS = new Term.Input(Abi.INPUT_FLAGS);
    public static final Term THREAD_POINTER = new Term.Input(Abi.INPUT_THREAD_POINTER);
    public static final Term IN_SSE = new Term.Missing("in a floating-point register");
    static final Term DURATION = new Term.Input(Abi.INPUT_DURATION);

    private static final List<String> NAMED = List.of("ax", "dx", "cx", "bx", "si", "di", "bp", "sp");
    private static final Pattern NUMBERED = Pattern.compile("r([89]|1[0-5])([dwbl]?)");

    private Registers() {}

    public static Term numbered(long number) {
        return number >= 0 && number <= Abi.INPUT_IP ? new Term.Input((int) number) : IN_SSE;
    }

    /** A register or a part of one, as the assembler names it, without its "%". */
    public static Optional<Term> named(String name) {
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
                    case "rip" -> IP;
                    case "rflags", "eflags" -> FLAGS;
                    default -> name.matches("[xyz]mm\\d+") ? IN_SSE : null;
                });
    }
}
