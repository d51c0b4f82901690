package dev.dowse.bench;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * One way to trace a loop.
 *
 * @param command a line for the shell, with $LOOP for the traced command, $PROGRAM for its file and $OUT for the output
 * @param count a line for the shell that prints how many of the loop's events are in $OUT, or NaN
 * @param share how much of the loop it gets, so that a slow tracer does not take minutes
 * @param goal the most that dowse should cost as a part of what this one does, or NaN
 * @param loop work of its own, in place of the contest's; empty if it has none
 */
record Contender(String name, String command, String count, double share, double goal, String loop) {
    static final String UNCOUNTED = "echo NaN";

    /** Where the number of events is not known: the part of them that dowse's last line says was not lost. */
    static final String NOT_LOST =
            "awk '/ delivered, / { print $2 ? ENVIRON[\"COUNT\"] * $2 / ($2 + $5) : 0 }' $OUT.log";

    Contender(String name, String command, String count) {
        this(name, command, count, 1, Double.NaN, "");
    }

    /** A run of {@link Floor}. */
    static Contender floor(String name, String kind) {
        boolean counts = kind.equals("summary") || kind.equals("record");
        return new Contender(name, "$FLOOR " + kind + " $LOOP >$OUT", counts ? "cat $OUT" : UNCOUNTED);
    }

    static Contender bpftrace(String program, String count) {
        return new Contender("bpftrace", "bpftrace -o $OUT -e '" + program + "' -c \"$LOOP\"", count);
    }

    /** One that attaches to Redis, whose id is $PID. */
    static Contender attached(String name, String tracer, String count) {
        return new Contender(name, "TRACER='" + tracer + "' $LOOP", count);
    }

    /** The count is the second word of the line with this first word. */
    static String after(String firstWord) {
        return "awk '$1 == \"" + firstWord + "\" { print $2 }' $OUT";
    }

    /** This contender, and for one of Debian 12's bpftrace or strace also the present release of that. */
    Stream<Contender> withNewer() {
        if (!List.of("bpftrace", "strace").contains(name)) {
            return Stream.of(this);
        }
        String newer = command.replaceFirst("\\b" + name + " ", "\\$NEW_" + name.toUpperCase(Locale.ROOT) + " ");
        return Stream.of(this, new Contender(name + ", newer", newer, count, share, goal, loop));
    }

    Contender withShare(double part) {
        return new Contender(name, command, count, part, goal, loop);
    }

    Contender withGoal(double most) {
        return new Contender(name, command, count, share, most, loop);
    }

    Contender withLoop(String own) {
        return new Contender(name, command, count, share, goal, own);
    }
}
