package dev.dowse.stage.chain;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;
import dev.dowse.event.stream.EventSink;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.OptionalLong;

/** Adds up, by reason, the losses that have no other event between them. It follows a stage that takes most events out. */
final class LossSums extends Stage {
    private final Map<String, Long> losses = new LinkedHashMap<>();

    LossSums(EventSink next) {
        super(next);
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Lost(String reason, OptionalLong count) && count.isPresent()) {
            losses.merge(reason, count.getAsLong(), Long::sum);
        } else {
            pass();
            next.event(event);
        }
    }

    @Override
    public void end(Totals totals) throws IOException {
        pass();
        next.end(totals);
    }

    private void pass() throws IOException {
        for (Map.Entry<String, Long> loss : losses.entrySet()) {
            next.event(new Event.Lost(loss.getKey(), OptionalLong.of(loss.getValue())));
        }
        losses.clear();
    }
}
