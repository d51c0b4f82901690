package dev.dowse.wording;

/** Times for people: three figures and a unit. */
public final class Durations {
    private static final String[] UNITS = {"us", "ms", "s"};

    private Durations() {}

    /** Like {@link #format}, with a dash for no time at all. */
    public static String orDash(long nanos) {
        return nanos == 0 ? "-" : format(nanos);
    }

    public static String format(long nanos) {
        if (nanos < 1000) {
            return nanos + " ns";
        }
        double value = nanos / 1000.0;
        int unit = 0;
        for (; value >= 999.5 && unit < UNITS.length - 1; unit++) {
            value /= 1000;
        }
        int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
        // BigDecimal would do this too, but takes 30 ms to initialise.
        StringBuilder digits = new StringBuilder(Long.toString(Math.round(value * Math.pow(10, decimals))));
        return (decimals == 0 ? digits : digits.insert(digits.length() - decimals, '.')) + " " + UNITS[unit];
    }
}
