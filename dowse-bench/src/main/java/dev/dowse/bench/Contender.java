package dev.dowse.bench;

/**
 * One way to trace a loop.
 *
 * @param command a line for the shell, with $LOOP for the traced command, $PROGRAM for its file and $OUT for the output
 * @param count a line for the shell that prints how many of the loop's events are in $OUT, or NaN
 * @param share how much of the loop it gets, so that a slow tracer does not take minutes
 */
record Contender(String name, String command, String count, double share) {
    Contender(String name, String command, String count) {
        this(name, command, count, 1);
    }
}
