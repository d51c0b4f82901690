package dev.dowse.cli.trace;

import dev.dowse.Recording;
import dev.dowse.cli.options.Quantities;
import dev.dowse.request.RequestException;
import dev.dowse.wording.ClockTimes;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** The options that say which time of a recording to take. */
final class PeriodOptions {
    /** One end of that time. */
    sealed interface Bound {
        record SinceStart(Duration time) implements Bound {}

        record OfDay(ClockTime time) implements Bound {}
    }

    static final class Converter implements ITypeConverter<Bound> {
        @Override
        public Bound convert(String text) {
            return text.contains(":")
                    ? new Bound.OfDay(new ClockTime.Converter().convert(text))
                    : new Bound.SinceStart(new Quantities.Millis().convert(text));
        }
    }

    @Option(
            names = "--at",
            paramLabel = "TIME",
            converter = ClockTime.Converter.class,
            description = "That minute or second of the clock, such as 03:12 or '2027-01-04 03:12:30'.")
    private @Nullable ClockTime at;

    @Option(
            names = "--from",
            paramLabel = "TIME",
            converter = Converter.class,
            description = "From this time of day, or since the start: milliseconds, as in the text, or such as 2.5s.")
    private @Nullable Bound from;

    @Option(names = "--to", paramLabel = "TIME", converter = Converter.class, description = "Until this time.")
    private @Nullable Bound to;

    Recording applyTo(Recording whole) throws IOException {
        if (at != null && (from != null || to != null)) {
            throw new RequestException("--at gives both ends of the time; drop it, or --from and --to");
        }
        Recording recording = from instanceof Bound.SinceStart(Duration time) ? whole.from(time) : whole;
        recording = to instanceof Bound.SinceStart(Duration time) ? recording.to(time) : recording;
        ClockTime first = from instanceof Bound.OfDay(ClockTime time) ? time : at;
        ClockTime last = to instanceof Bound.OfDay(ClockTime time) ? time : null;
        if (first == null && last == null) {
            return recording;
        }
        Instant end = whole.end();
        Instant begins = first == null ? whole.start() : first.notAfter(end);
        Instant ends =
                at != null ? begins.plus(at.length()) : last == null ? end : endOf(last, first != null, begins, end);
        if (begins.isAfter(end) || ends.isBefore(whole.start())) {
            throw new RequestException(
                    "the recording goes " + ClockTimes.between(whole.start(), end) + "; give a time within that");
        }
        recording = first == null ? recording : recording.from(begins);
        return at == null && last == null ? recording : recording.to(ends);
    }

    /** Without a date, the time is the first after a given beginning, and otherwise the last that is in the recording. */
    private static Instant endOf(ClockTime last, boolean hasBeginning, Instant begins, Instant end) {
        return hasBeginning || last.notAfter(end).isBefore(begins) ? last.notBefore(begins) : last.notAfter(end);
    }
}
