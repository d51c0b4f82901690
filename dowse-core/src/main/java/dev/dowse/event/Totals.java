package dev.dowse.event;

/**
 * The account of a trace. It counts the events that were asked for: syscalls, calls, probes, returns, faults, waits and
 * samples.
 *
 * @param delivered events that reached the output, or with a summary alone were counted in it
 * @param lost events that happened and did not
 * @param gaps how often an unknown number may have been missed
 */
public record Totals(long delivered, long lost, int gaps) {
    @Override
    public String toString() {
        String counts = delivered + (delivered == 1 ? " event" : " events") + " delivered, ";
        if (gaps == 0) {
            return counts + lost + " lost";
        }
        String places = gaps + (gaps == 1 ? " gap" : " gaps");
        return counts
                + (lost == 0 ? "an unknown number lost in " + places : lost + " lost, " + places + " of unknown size");
    }
}
