package dev.dowse.cli.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class QuantitiesTest {
    @ParameterizedTest
    @CsvSource({"100, PT0.1S", "0.25, PT0.00025S", "20us, PT0.00002S", "1.5s, PT1.5S", "2m, PT2M"})
    void aBareNumberIsMilliseconds(String text, Duration expected) {
        assertThat(new Quantities.Millis().convert(text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource({"4096, 4096", "64K, 65536", "1.5m, 1572864", "1GiB, 1073741824"})
    void sizesAreBinary(String text, long expected) {
        assertThat(new Quantities.Size().convert(text)).isEqualTo(expected);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1", "1,5", "10 parsecs", "1e3", "999999999999h"})
    void otherTimesAreRefused(String text) {
        assertThatThrownBy(() -> new Quantities.Seconds().convert(text)).isInstanceOf(TypeConversionException.class);
    }

    @Test
    void cpuLists() {
        assertThat(new Quantities.Cpus().convert("5,0,2-3").numbers()).containsExactly(0, 2, 3, 5);
        assertThatThrownBy(() -> new Quantities.Cpus().convert("3-1")).isInstanceOf(TypeConversionException.class);
    }

    @Test
    void theUnitTellsASizeFromATime() {
        Quantities.SizeOrTime either = new Quantities.SizeOrTime();
        assertThat(either.convert("5m")).isEqualTo(new Quantities.Amount.Time(Duration.ofMinutes(5)));
        assertThat(either.convert("5M")).isEqualTo(new Quantities.Amount.Bytes(5 << 20));
        assertThat(either.convert("5mb")).isEqualTo(new Quantities.Amount.Bytes(5 << 20));
        assertThatThrownBy(() -> either.convert("5")).hasMessageContaining("a size such as 100M, or a time");
    }
}
