package dev.dowse.event;

/**
 * The account of a trace. It counts the events that were asked for: syscalls, calls, probes, returns, faults, waits and samples.
 *
 * @param delivered events that reached the output, or with a summary alone were counted in it
 * @param lost events that happened and did not
 * @param gaps how often an unknown number may have been missed
 */
public record Totals(long delivered, long lost, int gaps) {
    @Override
    public String toString() {
        String counts = delivered + (delivered == 1 ? " event" : " events") + " delivered, " + lost + " lost";
        return gaps == 0 ? counts : counts + ", " + gaps + (gaps == 1 ? " gap" : " gaps") + " of unknown size";
    }
}
