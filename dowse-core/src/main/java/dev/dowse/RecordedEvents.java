package dev.dowse;

import dev.dowse.event.Event;
import dev.dowse.event.stream.EventSink;
import dev.dowse.output.records.RecordSink;
import dev.dowse.replay.Replay;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.Spliterator;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Pulls a recording's events, no further than a stream asks. Its files are open from the first to the last. */
final class RecordedEvents implements Spliterator<Event> {
    interface Opener {
        Replay.Reading open(EventSink sink) throws IOException;
    }

    private final Opener opener;
    private final Queue<Event> ready = new ArrayDeque<>();
    private Replay.@Nullable Reading reading;
    private @Nullable IOException failure;
    private boolean hasEnded;

    RecordedEvents(Opener opener) {
        this.opener = opener;
    }

    Stream<Event> stream() {
        return StreamSupport.stream(this, false).onClose(this::close);
    }

    @Override
    public boolean tryAdvance(Consumer<? super Event> action) {
        while (ready.isEmpty() && !hasEnded) {
            step();
        }
        if (!ready.isEmpty()) {
            action.accept(ready.remove());
            return true;
        }
        if (failure != null) {
            throw new UncheckedIOException(failure.getMessage(), failure);
        }
        return false;
    }

    private void step() {
        boolean goesOn = false;
        try {
            if (reading == null) {
                reading = opener.open(new RecordSink(ready::add));
            }
            goesOn = reading.step();
        } catch (Replay.Damaged e) {
            failure = new Recording.DamagedException(e);
        } catch (IOException e) {
            failure = e;
        } finally {
            if (!goesOn) {
                close();
            }
        }
    }

    private void close() {
        Replay.Reading open = hasEnded ? null : reading;
        hasEnded = true;
        try {
            if (open != null) {
                open.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public @Nullable Spliterator<Event> trySplit() {
        return null;
    }

    @Override
    public long estimateSize() {
        return Long.MAX_VALUE;
    }

    @Override
    public int characteristics() {
        return ORDERED | NONNULL | IMMUTABLE;
    }
}
