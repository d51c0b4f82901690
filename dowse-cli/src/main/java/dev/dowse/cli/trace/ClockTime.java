package dev.dowse.cli.trace;

import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/**
 * A time of day as a user writes it, such as {@code 03:12} or {@code 2027-01-04 03:12:30 +01:00}.
 *
 * @param length for how long a clock shows it: a minute, or with its seconds a second
 */
record ClockTime(Optional<LocalDate> date, LocalTime time, ZoneId zone, Duration length) {
    private static final Pattern FORM = Pattern.compile(
            "(?:(\\d{4}-\\d\\d-\\d\\d)[ T])?(\\d?\\d:\\d\\d(:\\d\\d(?:\\.\\d{1,9})?)?) ?(Z|UTC|[-+]\\d\\d(?::?\\d\\d)?)?");

    static final class Converter implements ITypeConverter<ClockTime> {
        @Override
        public ClockTime convert(String text) {
            Matcher parts = FORM.matcher(text.strip());
            try {
                if (parts.matches()) {
                    return new ClockTime(
                            Optional.ofNullable(parts.group(1)).map(LocalDate::parse),
                            LocalTime.parse(parts.group(2).replaceFirst("^\\d:", "0$0")),
                            parts.group(4) == null ? ZoneId.systemDefault() : ZoneId.of(parts.group(4)),
                            parts.group(3) == null ? Duration.ofMinutes(1) : Duration.ofSeconds(1));
                }
            } catch (DateTimeException e) {
                // It has the form, but no clock or calendar shows it.
            }
            throw new TypeConversionException(
                    "'" + text + "' is not a time of day such as 03:12, 03:12:30 or '2027-01-04 03:12 +01:00'");
        }
    }

    /** The last time that this came by {@code latest}. With a date there is only one. */
    Instant notAfter(Instant latest) {
        LocalDate day = latest.atZone(zone).toLocalDate();
        return on(day).isAfter(latest) ? on(day.minusDays(1)) : on(day);
    }

    /** The first time that this came from {@code earliest} on. With a date there is only one. */
    Instant notBefore(Instant earliest) {
        LocalDate day = earliest.atZone(zone).toLocalDate();
        return on(day).isBefore(earliest) ? on(day.plusDays(1)) : on(day);
    }

    private Instant on(LocalDate day) {
        return ZonedDateTime.of(date.orElse(day), time, zone).toInstant();
    }
}
