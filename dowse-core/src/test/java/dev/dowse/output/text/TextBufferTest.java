package dev.dowse.output.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TextBufferTest {
    @ParameterizedTest
    @ValueSource(longs = {0, 7, 42, 999, 1000, 1001, 20_030, 999_999, 1_000_000, -5, Long.MAX_VALUE, Long.MIN_VALUE})
    void numbersAreAsJavaWritesThem(long number) {
        assertThat(new TextBuffer(false).signed(number).put(' ').unsigned(number))
                .hasToString(number + " " + Long.toUnsignedString(number));
    }

    @ParameterizedTest
    @CsvSource({
        "-1, '     0.000'",
        "1500, '     0.002'",
        "999999500, '  1000.000'",
        "1234567890123, 1234567.890",
        "9223372036854775807, 9223372036854.775"
    })
    void timesAreRoundedAndAligned(long nanos, String text) {
        assertThat(new TextBuffer(false).millis(nanos, 10)).hasToString(text);
    }
}
