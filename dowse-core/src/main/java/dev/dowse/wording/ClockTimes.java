package dev.dowse.wording;

import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.Locale;

/** Times of day, as messages give them: in the local zone, to the second. */
public final class ClockTimes {
    private ClockTimes() {}

    /** A stretch of time, such as {@code from 2027-01-04 03:12:00 to 03:13:00 +01:00}. */
    public static String between(Instant from, Instant to) {
        ZonedDateTime first = from.atZone(ZoneId.systemDefault());
        ZonedDateTime last = to.atZone(ZoneId.systemDefault());
        String date = first.toLocalDate().equals(last.toLocalDate()) ? "" : "uuuu-MM-dd ";
        return "from "
                + DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss", Locale.ROOT)
                        .format(first) + " to "
                + DateTimeFormatter.ofPattern(date + "HH:mm:ss xxx", Locale.ROOT)
                        .format(last);
    }
}
