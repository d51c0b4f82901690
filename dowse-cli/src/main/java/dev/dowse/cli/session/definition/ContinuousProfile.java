package dev.dowse.cli.session.definition;

import dev.dowse.Recorder;
import dev.dowse.cli.options.Quantities;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.TypeConversionException;

/**
 * The profile that a session takes for as long as it is started.
 *
 * @param frequency the samples a second on each CPU
 * @param storage empty if the profile is only exported
 */
public record ContinuousProfile(int frequency, Optional<Storage> storage) {
    static final String NONE = "none";

    /** The length of the intervals whose time is added up, which is how exactly a time can be selected. */
    private static final Duration INTERVAL = Duration.ofSeconds(10);

    /** The length of a piece, and the age and the size in all beyond which the oldest pieces are removed. */
    public record Storage(Duration piece, Duration keptTime, long keptBytes) {
        public Recorder applyTo(Recorder recorder) {
            return recorder.withRotation(piece).withKeptTime(keptTime).withKeptSize(keptBytes);
        }
    }

    public Request.Builder applyTo(Request.Builder request) {
        Duration piece = storage.map(Storage::piece).orElse(INTERVAL);
        return request.profile().frequency(frequency).summaryInterval(Collections.min(List.of(INTERVAL, piece)));
    }

    /** The settings that a file or a command has given so far. One that is wrong throws {@link RequestException} at once. */
    public static final class Draft {
        /** A prime, so that samples do not keep step with a program's timers. */
        private static final int USUAL_FREQUENCY = 49;

        private static final Storage USUAL = new Storage(Duration.ofMinutes(10), Duration.ofDays(7), 1L << 30);
        private static final Recorder UNUSED = Recorder.to(Path.of(""));

        private int frequency = USUAL_FREQUENCY;
        private @Nullable Duration piece;
        private @Nullable Duration keptTime;
        private @Nullable Long keptBytes;
        private boolean keepsNone;

        public Draft frequency(int hertz) {
            Request.builder().frequency(hertz);
            frequency = hertz;
            return this;
        }

        public Draft rotate(String time) {
            piece = parse(time, new Quantities.Seconds()::convert);
            UNUSED.withRotation(piece);
            return this;
        }

        /** Takes an age, a size or {@code none}. */
        public Draft keep(String amount) {
            if (amount.equalsIgnoreCase(NONE)) {
                keepsNone = true;
                return this;
            }
            switch (parse(amount, new Quantities.SizeOrTime()::convert)) {
                case Quantities.Amount.Time(Duration age)
                when keptTime == null -> {
                    UNUSED.withKeptTime(age);
                    keptTime = age;
                }
                case Quantities.Amount.Bytes(long count)
                when keptBytes == null -> {
                    UNUSED.withKeptSize(count);
                    keptBytes = count;
                }
                case Quantities.Amount _ ->
                    throw new RequestException("how much of the profile to keep is given twice, the second time as "
                            + amount + "; give one time and one size, in which m is minutes and M megabytes");
            }
            return this;
        }

        private static <T> T parse(String text, Function<String, T> quantity) {
            try {
                return quantity.apply(text);
            } catch (TypeConversionException e) {
                throw new RequestException(e.getMessage() + "; give another", e);
            }
        }

        public ContinuousProfile finish(Exports exports) {
            if (keepsNone && (piece != null || keptTime != null || keptBytes != null)) {
                throw new RequestException(
                        "a profile of which none is kept has no pieces, age or size; drop those, or 'none'");
            }
            if (keepsNone && !exports.isAny()) {
                throw new RequestException(
                        "a profile of which none is kept can only be exported; add prometheus or otlp, or keep some");
            }
            Storage storage = new Storage(
                    Objects.requireNonNullElse(piece, USUAL.piece()),
                    Objects.requireNonNullElse(keptTime, USUAL.keptTime()),
                    Objects.requireNonNullElse(keptBytes, USUAL.keptBytes()));
            return new ContinuousProfile(frequency, keepsNone ? Optional.empty() : Optional.of(storage));
        }
    }
}
