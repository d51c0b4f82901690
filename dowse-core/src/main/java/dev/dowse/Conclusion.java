package dev.dowse;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps the event that concludes a trace, a summary or a profile, and warns of whatever makes it less than whole. */
final class Conclusion<T extends Event> implements Consumer<Event> {
    private final Class<T> kind;
    private final Consumer<String> warnings;
    private @Nullable T last;

    Conclusion(Class<T> kind, Consumer<String> warnings) {
        this.kind = kind;
        this.warnings = warnings;
    }

    @Override
    public void accept(Event event) {
        if (kind.isInstance(event) && !(event instanceof Event.Summary summary && !summary.whole())) {
            last = kind.cast(event);
        } else if (event instanceof Event.Notice(String message)) {
            warnings.accept(message);
        }
    }

    T of(Totals totals) {
        if (last == null) {
            throw new IllegalStateException("the tracer was closed before its end; stop() ends it with a result");
        }
        if (totals.lost() > 0 || totals.gaps() > 0) {
            warnings.accept("the " + kind.getSimpleName().toLowerCase(Locale.ROOT) + " is not whole: " + totals);
        }
        return last;
    }
}
