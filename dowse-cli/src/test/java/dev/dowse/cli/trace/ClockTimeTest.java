package dev.dowse.cli.trace;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ClockTimeTest {
    private static final Instant NOON = Instant.parse("2027-01-04T12:00:00Z");

    @ParameterizedTest
    @CsvSource({
        "03:12Z, 2027-01-04T03:12:00Z, 2027-01-05T03:12:00Z, PT1M",
        "3:12:30 UTC, 2027-01-04T03:12:30Z, 2027-01-05T03:12:30Z, PT1S",
        "23:50:00.5+01:00, 2027-01-03T22:50:00.5Z, 2027-01-04T22:50:00.5Z, PT1S",
        "00:30 +13, 2027-01-04T11:30:00Z, 2027-01-05T11:30:00Z, PT1M",
        "2026-12-31 03:12 -0500, 2026-12-31T08:12:00Z, 2026-12-31T08:12:00Z, PT1M",
        "2027-02-01T03:12:00Z, 2027-02-01T03:12:00Z, 2027-02-01T03:12:00Z, PT1S"
    })
    void aTimeWithoutADateIsTheNearestOnEitherSide(String text, Instant before, Instant after, Duration length) {
        ClockTime time = new ClockTime.Converter().convert(text);
        assertThat(time.notAfter(NOON)).isEqualTo(before);
        assertThat(time.notBefore(NOON)).isEqualTo(after);
        assertThat(time.length()).isEqualTo(length);
    }

    @ParameterizedTest
    @ValueSource(strings = {"0312", "24:00", "03:60", "2027-02-30 03:12", "03:12 +25", "3:12pm", ""})
    void whatNoClockShowsIsRefused(String text) {
        assertThatThrownBy(() -> new ClockTime.Converter().convert(text)).hasMessageContaining("is not a time of day");
    }
}
