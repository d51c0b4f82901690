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
            case Event.Fault _, Event.OffCpu _, Event.Sample _ -> delivered++;
            case Event.ShortWaits waits -> delivered += waits.count();
            case Event.Lost loss -> {
                lost += loss.count().orElse(0);
                gaps += loss.count().isEmpty() ? 1 : 0;
            }
            default -> {}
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
