package dev.dowse.language.script.run;

import com.google.protobuf.ByteString;
import dev.dowse.language.script.model.ScriptMap;
import dev.dowse.language.script.syntax.ScriptText;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The form of a script's output. Whatever can hold a target's text is given as bytes. */
interface Printer {
    /** Escapes text from a target, so that printing it cannot forge a line or command a terminal. */
    ByteString tamed(ByteString bytes);

    String attached(int probes);

    /** Formats a text that the script prints. {@code function} is the script's function that has made it. */
    ByteString text(String function, ByteString text);

    ByteString joined(ByteString text);

    ByteString value(Datum value);

    /** Formats a warnf() or an errorf(); empty if those are not part of the output, but messages beside it. */
    default Optional<String> report(String function, ScriptText.Position place, String text) {
        return Optional.empty();
    }

    ByteString map(ScriptMap map, List<Row> rows, long divisor);

    String lost(long events);

    /** Says that an unknown number of events may have been missed. */
    String gap(String reason);

    /** Formats an error, which comes after the maps. */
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
