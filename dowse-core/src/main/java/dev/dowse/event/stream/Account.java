package dev.dowse.event.stream;

import dev.dowse.event.Activity;
import dev.dowse.event.Event;
import dev.dowse.event.ThreadProfile;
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
            case Event.Profile profile -> delivered += waitsAndSamples(profile);
            case Event.Notice _, Event.Summary _, Event.Report _ -> {}
        }
    }

    /** A wait that blocked has a second row, for its wait for a CPU, which is not counted again. */
    private static long waitsAndSamples(Event.Profile profile) {
        return profile.threads().stream()
                .flatMap(thread -> thread.rows().stream())
                .filter(row -> row.activity() == Activity.RUNNING
                        || row.activity() == row.cause().state())
                .mapToLong(ThreadProfile.Row::count)
                .sum();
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
