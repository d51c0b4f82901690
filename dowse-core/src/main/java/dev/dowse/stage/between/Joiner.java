package dev.dowse.stage.between;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Outcome;
import dev.dowse.event.Value;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Selection;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Makes a call of each hit of a span's first probe and the next of its second, in one thread or goroutine. Spans nest:
 * an end belongs to the latest start. The plan has given each hit a value that says which it is.
 */
public final class Joiner extends Stage {
    private static final int MOST_NESTED = 64;
    private static final int MOST_THREADS = 1 << 14;

    private record Key(int number, int pid, int tid, long goroutine) {}

    private record Open(JoinedSpan span, boolean isWanted) {}

    private record Names(int number, String object, String start) {}

    private final List<EventSpec.Between> betweens;
    private final long leastNanos;
    private final SequencedMap<Key, Deque<Open>> open = new LinkedHashMap<>();
    private final Map<Names, Label> names = new HashMap<>();
    private long latest;

    public Joiner(Selection selection, EventSink next) {
        super(next);
        this.betweens = selection.betweens();
        this.leastNanos = selection.minDuration().toNanos();
    }

    @Override
    public void span(SpanView span) throws IOException {
        latest = Math.max(latest, span.endNanos());
        boolean isPoint = span.kind() == SpanView.Kind.PROBE || span.kind() == SpanView.Kind.RETURN;
        SequencedMap<String, Value> values = new LinkedHashMap<>(
                isPoint ? ValueBuilder.fields(span::arguments).fields() : Map.of());
        Value mark = values.remove(EventSpec.Between.MARK);
        if (mark == null) {
            next.span(span);
            return;
        }
        // A filter that cannot be evaluated leaves no number, and then its start counts for no span that is wanted.
        int number = (int) mark.asLong().orElse(betweens.size() == 1 ? 3 : 0);
        Key key = new Key(
                number < 0 ? -number : number / 2,
                span.pid(),
                span.goroutine() == 0 ? span.tid() : 0,
                span.goroutine());
        if (number > 0) {
            begin(key, new Open(new JoinedSpan(span, new Value.Struct(values)), number % 2 == 0));
        } else if (open.containsKey(key)) {
            Deque<Open> nested = requireNonNull(open.get(key));
            report(key, nested.removeLast(), span.timeNanos(), null);
            if (nested.isEmpty()) {
                open.remove(key);
            }
        }
    }

    private void begin(Key key, Open span) throws IOException {
        Deque<Open> nested = open.computeIfAbsent(key, _ -> new ArrayDeque<>());
        nested.add(span);
        if (nested.size() > MOST_NESTED) {
            report(key, nested.removeFirst(), latest, "its end never came");
        }
        if (open.size() > MOST_THREADS) {
            Key oldest = open.firstEntry().getKey();
            cut(oldest::equals, latest, "its end never came");
        }
    }

    private void report(Key key, Open span, long end, @Nullable String unfinished) throws IOException {
        JoinedSpan joined = span.span();
        if (span.isWanted() && end - joined.timeNanos() >= leastNanos) {
            Label name = names.computeIfAbsent(
                    new Names(
                            key.number(),
                            String.valueOf(joined.object()),
                            joined.name().text()),
                    start -> {
                        EventSpec.Probe last = betweens.get(start.number() - 1).end();
                        String where = last.where();
                        return new Label(start.start() + ".."
                                + (last.kind() == EventSpec.Probe.Kind.USDT
                                        ? where.substring(where.indexOf(':') + 1)
                                        : where));
                    });
            next.span(joined.end(name, end, unfinished));
        }
    }

    private void cut(Predicate<Key> which, long end, String reason) throws IOException {
        for (Key key : open.keySet().stream().filter(which).toList()) {
            for (Open span : requireNonNull(open.remove(key)).reversed()) {
                report(key, span, end, reason);
            }
        }
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Lost) {
            cut(_ -> true, latest, "its end may have been lost");
        } else if (event instanceof Event.Exit || event instanceof Event.Exec) {
            Origin origin = ((Event.Described) event).origin();
            cut(key -> key.pid() == origin.pid(), origin.timeNanos(), "its end never came");
        }
        next.event(event);
    }

    /** Ends the spans that are still open, once the last hit has come. */
    public void stop(long nanos) throws IOException {
        cut(_ -> true, nanos, Outcome.Unfinished.TRACING_STOPPED);
    }
}
