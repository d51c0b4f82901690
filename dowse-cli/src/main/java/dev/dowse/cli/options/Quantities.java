package dev.dowse.cli.options;

import static java.util.Objects.requireNonNull;

import dev.dowse.request.Target;
import java.math.BigInteger;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Times, sizes and lists, as options spell them. */
public final class Quantities {
    private static final Pattern NUMBER_AND_UNIT = Pattern.compile("(\\d{1,12}(?:\\.\\d*)?|\\.\\d+) ?(\\p{L}*)");
    private static final Map<String, Long> NANOS = Map.of(
            "ns", 1L,
            "us", 1_000L,
            "µs", 1_000L,
            "ms", 1_000_000L,
            "s", 1_000_000_000L,
            "m", 60_000_000_000L,
            "min", 60_000_000_000L,
            "h", 3_600_000_000_000L,
            "d", 86_400_000_000_000L);
    private static final int MOST_CPUS = 8192;

    private Quantities() {}

    private static long scale(String text, Function<String, @Nullable Long> units, String example) {
        Matcher matcher = NUMBER_AND_UNIT.matcher(text);
        Long unit = matcher.matches() ? units.apply(matcher.group(2)) : null;
        if (unit == null) {
            throw new TypeConversionException("'" + text + "' is not " + example);
        }
        // BigDecimal takes 30 ms to initialise, so the point is moved by hand.
        String number = matcher.group(1);
        int decimals = number.contains(".") ? number.length() - 1 - number.indexOf('.') : 0;
        BigInteger value = new BigInteger(number.replace(".", ""))
                .multiply(BigInteger.valueOf(unit))
                .divide(BigInteger.TEN.pow(decimals));
        if (value.bitLength() >= Long.SIZE) {
            throw new TypeConversionException("'" + text + "' is too large; give " + example);
        }
        return value.longValue();
    }

    private static Duration time(String text, String bareUnit, String example) {
        return Duration.ofNanos(scale(text, unit -> NANOS.get(unit.isEmpty() ? bareUnit : unit), example));
    }

    /** A time in the largest unit of which it is a whole number. */
    public static String spell(Duration time) {
        String unit = Stream.of("d", "h", "m", "s", "ms", "us")
                .filter(each -> time.toNanos() % requireNonNull(NANOS.get(each)) == 0)
                .findFirst()
                .orElse("ns");
        return time.toNanos() / requireNonNull(NANOS.get(unit)) + unit;
    }

    public static final class Seconds implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            return time(text, "s", "a time such as 10s, 500ms or 2m");
        }
    }

    public static final class Millis implements ITypeConverter<Duration> {
        @Override
        public Duration convert(String text) {
            return time(text, "ms", "milliseconds such as 0.5, or a time such as 20us");
        }
    }

    public static final class Size implements ITypeConverter<Long> {
        @Override
        public Long convert(String text) {
            return scale(text, Size::bytesIn, "a size such as 512K or 64M");
        }

        private static @Nullable Long bytesIn(String unit) {
            int power = List.of("", "K", "M", "G")
                    .indexOf(unit.toUpperCase(Locale.ROOT).replaceFirst("I?B$", ""));
            return power < 0 ? null : 1L << (10 * power);
        }
    }

    public sealed interface Amount {
        record Bytes(long count) implements Amount {}

        record Time(Duration length) implements Amount {}
    }

    /** Parses a size or a time. The unit decides, so it must be given: 5m is minutes, and 5M megabytes. */
    public static final class SizeOrTime implements ITypeConverter<Amount> {
        @Override
        public Amount convert(String text) {
            String example = "a size such as 100M, or a time such as 30s or 5m";
            Matcher matcher = NUMBER_AND_UNIT.matcher(text);
            return matcher.matches() && NANOS.containsKey(matcher.group(2))
                    ? new Amount.Time(time(text, "s", example))
                    : new Amount.Bytes(scale(text, unit -> unit.isEmpty() ? null : Size.bytesIn(unit), example));
        }
    }

    public static final class Id implements ITypeConverter<Integer> {
        @Override
        public Integer convert(String text) {
            if (!text.matches("[1-9]\\d{0,8}")) {
                boolean isStraceTime = text.matches("t+");
                throw new TypeConversionException("'" + text + "' is not a process or thread id"
                        + (isStraceTime ? "; times are always shown, and -t names a thread" : "; give a number"));
            }
            return Integer.valueOf(text);
        }
    }

    /** Parses a list of CPUs, such as {@code 0,2-3}. */
    public static final class Cpus implements ITypeConverter<Target.Cpus> {
        @Override
        public Target.Cpus convert(String text) {
            Set<Integer> cpus = new HashSet<>();
            for (String item : text.split(",", -1)) {
                String[] ends = item.split("-", -1);
                int first = item.matches("\\d{1,6}(-\\d{1,6})?") ? Integer.parseInt(ends[0]) : -1;
                int last = first < 0 ? -1 : Integer.parseInt(ends[ends.length - 1]);
                if (first < 0 || last < first || last > MOST_CPUS) {
                    throw new TypeConversionException(
                            "'" + text + "' is not a list of CPUs such as 0,2-3 (for strace's -C, use -S)");
                }
                IntStream.rangeClosed(first, last).forEach(cpus::add);
            }
            return new Target.Cpus(cpus);
        }
    }
}
