package dev.dowse.event.stream;

import dev.dowse.event.Event;
import dev.dowse.event.Totals;

/** Counts events as {@link Totals} does. */
public final class Account {
    private long delivered;
    private long lost;
    private int gaps;

    public void add(SpanView span) {
        if (!span.isPending()) {
            delivered++;
        }
    }

    public void add(Event event) {
        switch (event) {
            case Event.Described described -> delivered += described.count();
            case Event.Span span -> delivered += span instanceof Event.Pending ? 0 : 1;
            case Event.Lost loss -> {
                lost += loss.count().orElse(0);
                gaps += loss.count().isEmpty() ? 1 : 0;
            }
            case Event.Notice _, Event.Summary _, Event.Profile _, Event.Report _ -> {}
        }
    }

    public void add(Totals more) {
        delivered += more.delivered();
        lost += more.lost();
        gaps += more.gaps();
    }

    public long delivered() {
        return delivered;
    }

    public Totals totals() {
        return new Totals(delivered, lost, gaps);
    }
}
