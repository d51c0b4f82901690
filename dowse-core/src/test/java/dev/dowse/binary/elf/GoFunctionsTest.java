package dev.dowse.binary.elf;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GoFunctionsTest {
    private static final int GO_1_16 = 0xfffffffa;
    private static final int GO_1_18 = 0xfffffff0;
    private static final int GO_1_20 = 0xfffffff1;
    private static final int SIZE = 124;

    private static ByteBuffer table(int magic, long textStart) {
        ByteBuffer table = ByteBuffer.allocate(SIZE).order(ByteOrder.LITTLE_ENDIAN);
        table.putInt(magic).put(new byte[] {0, 0, 1, 8});
        for (long word : new long[] {2, 0, textStart, 72, 0, 0, 0, 88}) {
            table.putLong(word);
        }
        table.put("main.f\0main.run\0".getBytes(UTF_8));
        table.putInt(0).putInt(20).putInt(0x20).putInt(28).putInt(0x50);
        table.putInt(0).putInt(0).putInt(0x20).putInt(7);
        return table.flip().order(ByteOrder.BIG_ENDIAN);
    }

    @ParameterizedTest
    @ValueSource(ints = {GO_1_18, GO_1_20})
    void aFunctionEndsWhereTheNextBegins(int magic) {
        assertThat(GoFunctions.read(table(magic, 0x1000), 0x9000))
                .extracting(FunctionSymbol::name, FunctionSymbol::address, FunctionSymbol::size)
                .containsExactly(tuple("main.f", 0x1000L, 0x20L), tuple("main.run", 0x1020L, 0x30L));
    }

    @Test
    void theCallerSuppliesAMissingTextStart() {
        assertThat(GoFunctions.read(table(GO_1_20, 0), 0x9000))
                .extracting(FunctionSymbol::address)
                .containsExactly(0x9000L, 0x9020L);
    }

    @Test
    void theModuleDataHasTheTextStart() {
        ByteBuffer module = ByteBuffer.allocate(592).order(ByteOrder.LITTLE_ENDIAN);
        assertThat(GoFunctions.textStartIn(module)).isEmpty();
        assertThat(GoFunctions.textStartIn(module.putLong(176, 0x402400))).hasValue(0x402400);
        assertThat(GoFunctions.textStartIn(module.limit(180))).isEmpty();
    }

    @Test
    void anOlderFormatHasNoFunctions() {
        assertThat(GoFunctions.read(table(GO_1_16, 0x1000), 0)).isEmpty();
    }

    @Property
    void aTruncatedTableHasNoFunctions(@ForAll @IntRange(max = SIZE - 1) int length) {
        assertThat(GoFunctions.read(table(GO_1_20, 0x1000).limit(length), 0)).isEmpty();
    }

    @Property(tries = 5000)
    void damageNeverThrows(@ForAll @IntRange(max = SIZE / 4 - 2) int word, @ForAll long value) {
        ByteBuffer table = table(GO_1_20, 0x1000).order(ByteOrder.LITTLE_ENDIAN);
        assertThat(GoFunctions.read(table.putLong(word * 4, value), 0)).hasSizeLessThanOrEqualTo(2);
    }
}
