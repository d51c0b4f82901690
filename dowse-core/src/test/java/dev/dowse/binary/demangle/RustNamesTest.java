package dev.dowse.binary.demangle;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RustNamesTest {
    private static final String HASH = "17h7b26c78b9cb20e18E";

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            mycrate::Parser::parse | 7mycrate6Parser5parse | NvMCs9ouqcdLKNTu_7mycrateNtB2_6Parser5parse
            a::P::reset | 1a1b22_$LT$impl$u20$a..P$GT$5reset | NvMNtC1a1bNtC1a1P5reset
            <a::P as a::T>::m | 1a1b39_$LT$impl$u20$a..T$u20$for$u20$a..P$GT$1m | NvXNtC1a1bNtC1a1PNtC1a1T1m
            <dyn mycrate::T>::d | 27_$LT$dyn$u20$mycrate..T$GT$1d | NvMs1_Cs9ouqcdLKNTu_7mycrateDNtB5_1TEL_1d
            str::parse | 4core3str21_$LT$impl$u20$str$GT$5parse | NvMNtC4core3stre5parse
            <fn() -> u8 as a::T>::m | 52_$LT$fn$LP$$RP$$u20$.$GT$$u20$u8$u20$as$u20$a..T$GT$1m | NvXC1aFEhNtC1a1T1m
            a::größe | 1a13gr$uf6$$udf$e | NvC1au9gre_6ka8i
            a::日本語 | 1a22_$u65e5$$u672c$$u8a9e$ | NvC1au10wgv71a119e
            """)
    void bothManglingsGiveOneName(String name, String legacy, String v0) {
        assertThat(SourceName.of("_ZN" + legacy + HASH)).isEqualTo(new SourceName(name, name));
        assertThat(SourceName.of("_R" + v0)).isEqualTo(new SourceName(name, name));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            _RNCNvC1a4mains_0B3_ | a::main::{closure#1}
            _RNSNvC1a1f6vtable.llvm.1 | a::f::{shim:vtable#0}
            _RNvMC1aINtB2_3VechE4push | a::Vec<u8>::push
            _RINvC1a1gTuThEAxj1_EE | a::g<((), (u8,), [i64; 1])>
            _RINvC1a1gDINtB2_2FnThEEp6OutputbNtB2_4SendEL_E | a::g<dyn a::Fn<(u8,), Output = bool> + a::Send>
            _RINvC1a1gFG_UKCRL0_hQShEPeE | a::g<for<'a> unsafe extern "C" fn(&'a u8, &mut [u8]) -> *const str>
            _RINvC1a1gWhRh1_h9_E | a::g<u8 is 1..=9>
            _RINvC1a1nKln5_Kb1_Kca_KpE | a::n<-5, true, '\\n', _>
            _RINvC1a1sKRe612262_E | a::s<"a\\"b">
            _RINvC1a1pKVNtB2_1PS1xh1_1yTh2_Ah3_h4_EEEE | a::p<{a::P { x: 1, y: (2, [3, 4]) }}>
            """)
    void v0SpellsOutTypesAndConstants(String symbol, String name) {
        assertThat(RustV0.decode(symbol)).contains(name);
    }

    @ParameterizedTest
    @ValueSource(strings = {"_RNvC1a9f", "_RNvB_1f", "_RB9_", "_R1NvC1a1f", "_RNvC1a1fx", "_RINvC1a1fRL1_hE", "_RCu1z"})
    void aMalformedSymbolIsRefused(String symbol) {
        assertThat(RustV0.decode(symbol)).isEmpty();
    }

    @Test
    void depthIsBounded() {
        assertThat(RustV0.decode("_RIC1a" + "S".repeat(100_000) + "hE")).isEmpty();
    }

    @Test
    void lengthIsBounded() {
        assertThat(RustV0.decode(doubling(2))).contains("a<((u8, u8), (u8, u8))>");
        assertThat(RustV0.decode(doubling(50))).isEmpty();
    }

    /** Nested pairs, in each of which the second half refers back to the first. */
    private static String doubling(int levels) {
        String digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
        StringBuilder symbol = new StringBuilder("_RIC1a" + "T".repeat(levels) + "h");
        for (int level = levels; level > 0; level--) {
            symbol.append('B').append(digits.charAt(level + 3)).append("_E");
        }
        return symbol + "E";
    }

    @Property(tries = 20_000)
    void anyV0ArgumentsAreDecodedOrRefused(
            @ForAll
                    @Chars({'A', 'B', 'C', 'D', 'E', 'F', 'G', 'K', 'L', 'N', 'R', 'T', 'V', 'W'})
                    @Chars({'_', '0', '1', '2', 'c', 'e', 'h', 'p', 'u'})
                    @StringLength(max = 12)
                    String arguments) {
        assertThat(SourceName.of("_RIC1a" + arguments + "E").plain()).isNotEmpty();
    }

    @Property
    void anyIdentifierIsDecodedOrRefused(
            @ForAll @Chars({'$', '.', '_', 'u', 'a', 'f', 'z', '0', '9', 'C'}) @StringLength(max = 20) String name) {
        assertThat(SourceName.of("_ZN" + name.length() + name + HASH).plain()).isNotEmpty();
        assertThat(SourceName.of("_RCu" + name.length() + "_" + name).plain()).isNotEmpty();
    }
}
