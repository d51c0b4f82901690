package dev.dowse.language.script.run;

import dev.dowse.language.script.model.ScriptMap;
import java.util.List;
import java.util.stream.IntStream;

/** One of bpftrace's formats. It gives text in which each character is one byte. */
interface Printer {
    /** Text from a target, so that printing it cannot forge a line or command a terminal. */
    String tamed(String bytes);

    String attached(int probes);

    /** {@code function} is the one that has made it. */
    String text(String function, String text);

    String joined(String text);

    String value(Datum value);

    String map(ScriptMap map, List<Row> rows, long divisor);

    String lost(long events);

    /** An unknown number of events may have been missed. */
    String gap(String reason);

    /** It comes after the maps. */
    String error(ScriptError error);

    /** What comes before the maps at the end. */
    String ended();

    /** From a histogram's lowest bucket with a count to its highest. */
    static IntStream bucketsOf(Row row) {
        return row.buckets.isEmpty()
                ? IntStream.empty()
                : IntStream.rangeClosed(row.buckets.firstKey(), row.buckets.lastKey());
    }
}
