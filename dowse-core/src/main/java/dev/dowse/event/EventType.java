package dev.dowse.event;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The types of {@link Event.Described}. A type has a label, which JSON gives as {@code kind}, and a way to make its event
 * again from what a recording has stored. Later releases add types.
 */
public enum EventType {
    FAULT("fault", null),
    SIGNAL("signal", null),
    FORK("fork", null),
    EXEC("exec", null),
    EXIT("exit", null),
    OFF_CPU(
            "offcpu",
            stored ->
                    new Event.OffCpu(stored.origin(), stored.cause(), stored.amount("duration_ns"), runnable(stored))),
    SHORT_WAITS(
            "short_waits",
            stored -> new Event.ShortWaits(
                    stored.origin(),
                    stored.cause(),
                    stored.amount("count"),
                    stored.amount("duration_ns"),
                    runnable(stored))),
    SAMPLE("sample", stored -> new Event.Sample(stored.origin(), stored.amount("cpu_ns"))),
    UNSAMPLED("unsampled", stored -> new Event.Unsampled(stored.origin(), stored.amount("cpu_ns")));

    /**
     * An event as a recording has it. A method throws if the field is missing or out of range.
     *
     * @hidden
     */
    public interface Stored {
        Origin origin();

        /** A count or a duration. */
        long amount(String field) throws IOException;

        Wait cause() throws IOException;
    }

    private interface Reader {
        Event.Described read(Stored stored) throws IOException;
    }

    private final String label;

    @SuppressWarnings("ImmutableEnumChecker") // A reader has no state.
    private final @Nullable Reader reader;

    /** {@code reader} is null for a type that recordings store in LTTng's layout, and not as it describes itself. */
    EventType(String label, @Nullable Reader reader) {
        this.label = label;
        this.reader = reader;
    }

    /** What JSON calls events of this type. */
    public String label() {
        return label;
    }

    /** @hidden */
    public boolean isStoredAsDescribed() {
        return reader != null;
    }

    /** @hidden */
    public Event.Described read(Stored stored) throws IOException {
        return requireNonNull(reader).read(stored);
    }

    private static long runnable(Stored stored) throws IOException {
        return Math.min(stored.amount("runnable_ns"), stored.amount("duration_ns"));
    }
}
