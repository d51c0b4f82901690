package dev.dowse;

import dev.dowse.event.Event;
import dev.dowse.event.LeakReport;
import dev.dowse.event.LockReport;
import dev.dowse.event.Overview;
import dev.dowse.event.ThreadDump;
import dev.dowse.event.Totals;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.util.Locale;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Keeps the event that concludes a trace, a summary, a profile or a report, and warns of whatever makes it less than whole. */
final class Conclusion<T extends Event> implements Consumer<Event> {
    private final Class<T> kind;
    private final Consumer<String> warnings;
    private @Nullable T last;

    Conclusion(Class<T> kind, Consumer<String> warnings) {
        this.kind = kind;
        this.warnings = warnings;
    }

    /** Throws {@link RequestException} unless a request gives this kind of report. */
    static void require(Class<? extends Event.Report> kind, Request request) {
        Class<?> given = !(request.mode() instanceof Mode.Analysis analysis)
                ? Event.class
                : switch (analysis) {
                    case Mode.Threads _ -> ThreadDump.class;
                    case Mode.Top _ -> Overview.class;
                    case Mode.Leaks _ -> LeakReport.class;
                    case Mode.Locks _ -> LockReport.class;
                };
        if (!kind.isAssignableFrom(given)) {
            throw new RequestException("this request gives no " + kind.getSimpleName()
                    + "; ask for it with threadDump(), locks(), leaks() or overview(...)");
        }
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
            String name = last instanceof Event.Report
                    ? "report"
                    : kind.getSimpleName().toLowerCase(Locale.ROOT);
            warnings.accept("the " + name + " is not whole: " + totals);
        }
        return last;
    }
}
