package dev.dowse.language.expr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.arch.Architecture;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CompilerTest {
    /** A place with registers, a result and no variables. */
    private static final Names NAMES = new Names() {
        @Override
        public Optional<RegisterNames> registers() {
            return Optional.of(Architecture.HOST);
        }

        @Override
        public Optional<Operand> local(String name) {
            return name.equals("gone") ? Optional.of(Operand.missing("optimised out")) : Optional.empty();
        }

        @Override
        public Optional<Operand> global(String name) {
            return Optional.empty();
        }

        @Override
        public Optional<Type> type(String name) {
            return Optional.empty();
        }

        @Override
        public Optional<Operand> argument(int index) {
            return Optional.of(Operand.of(CTypes.UNTYPED, Architecture.HOST.register(index)));
        }

        @Override
        public Optional<Operand> result() {
            return Optional.of(Operand.of(
                    CTypes.LONG,
                    new Term.Result(Architecture.HOST.resultRegisters().getFirst())));
        }

        @Override
        public String advice(String name) {
            return "there are none";
        }
    };

    private static Term compile(String text) {
        return new Compiler(NAMES).condition(Syntax.parse(text));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '`',
            value = {
                "1 + 2 * 3 - 4; 3",
                "1 << 2 + 1; 8",
                "6 & 3 == 3; 0",
                "-7 / 2; -3",
                "-7 % 2; -1",
                "-8 >> 1; -4",
                "(unsigned long)-8 >> 61; 7",
                "(char)0x180; -128",
                "(uint16_t)-1; 65535",
                "-1 < 0; 1",
                "(size_t)-1 < 0; 0",
                "0 ? 1 : 0 ? 2 : 3; 3",
                "2 && 3; 1",
                "!5 || ~-1; 0",
                "1.5K; 1536",
                "10ms; 10000000",
                "010 + 0b11 + 'a'; 108",
                "(long *)8 + 2; 24",
                "(bool)4; 1"
            })
    void constantsAreComputedAsInC(String text, long value) {
        assertThat(compile(text)).isEqualTo(Term.of(value));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            quoteCharacter = '`',
            value = {
                "arg0 = 1; 5; write '=='", "arg0 > 10xs; 9; no unit 'xs'", "(arg0 + 1; 9; expected ')'",
                        "arg0 > sizee; 7; no 'sizee'",
                "comm == 3; 8; put it in quotes", "str(arg0) + 1; 0; this is text", "arg0 / 0; 5; divides by zero",
                        "$rzz; 0; no register"
            })
    void aMistakeHasItsPlace(String text, int position, String explanation) {
        assertThatThrownBy(() -> compile(text))
                .hasMessageContaining(explanation)
                .isInstanceOfSatisfying(
                        ExpressionException.class, e -> assertThat(e.position()).isEqualTo(position));
    }

    @Test
    void whatIsMissingStaysMissingAndOnlyAResultNeedsTheReturn() {
        assertThat(compile("gone->next[2] + 1 > arg0")).isEqualTo(new Term.Missing("optimised out"));
        assertThat(compile("arg0 > 1 && pid").needsReturn()).isFalse();
        assertThat(compile("str(arg0, ret) == \"a\"").needsReturn()).isTrue();
    }

    @Provide
    Arbitrary<String> words() {
        return Arbitraries.of(
                        "arg0",
                        "ret",
                        "gone",
                        "comm",
                        "1",
                        "0",
                        "\"a\"",
                        "(",
                        ")",
                        "(int)",
                        "(char *)",
                        "str(",
                        "buf(",
                        ",",
                        "*",
                        "&",
                        "-",
                        "/",
                        "==",
                        "&&",
                        "?",
                        ":",
                        "[",
                        "]",
                        ".",
                        "$",
                        "'",
                        "\\")
                .list()
                .ofMaxSize(7)
                .map(parts -> String.join(" ", parts));
    }

    @Property(seed = "1", tries = 20_000)
    void anyTextIsAssembledOrRefusedAtAPlaceInIt(@ForAll("words") String text) {
        try {
            Display display = new Display(
                    new Compiler(NAMES).meaning(Syntax.parse(text)), new Display.Limits(8, 8), term -> true);
            Evaluation evaluation = Evaluation.of(
                    new Routines(), Optional.empty(), List.of(), new LinkedHashMap<>(), display, new LinkedHashMap<>());
            assertThat(evaluation.result().shape()).isEqualTo(display.shape());
        } catch (ExpressionException e) {
            assertThat(e.position()).isBetween(0, text.length());
        }
    }
}
