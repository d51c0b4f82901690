package dev.dowse.decode.syscall;

import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.ValueSink;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the kernel held of a program that it had just started.
 *
 * @param cut whether there were more arguments
 */
public record ExecutedProgram(
        @SuppressWarnings("ArrayRecordComponent") byte[] filename, List<byte[]> arguments, boolean cut) {

    /** Reads an exec record's chunks; {@code size} is that of all the arguments. */
    public static ExecutedProgram read(Chunks chunks, long size) {
        chunks.select(0);
        byte[] filename = string(chunks, chunks.offset());
        List<byte[]> arguments = new ArrayList<>();
        int captured = 0;
        if (chunks.count() > 1) {
            chunks.select(1);
            captured = chunks.size();
            for (int at = 0; at < captured; at += arguments.getLast().length + 1) {
                arguments.add(string(chunks, chunks.offset() + at));
            }
        }
        if (captured < size && !arguments.isEmpty()) {
            arguments.removeLast();
        }
        return new ExecutedProgram(filename, arguments, captured < size);
    }

    private static byte[] string(Chunks chunk, int from) {
        int length = Chunks.stringLength(chunk.data(), from, chunk.offset() + chunk.size() - from);
        return Arrays.copyOfRange(chunk.data().array(), from, from + length);
    }

    public void writeArguments(ValueSink out) {
        out.beginArray(cut);
        arguments.forEach(argument -> out.bytes(argument, 0, argument.length, false));
        out.endArray(cut);
    }

    /**
     * Whether the program may be a script. An interpreter's name and options take the place of the first argument, and
     * the file's name follows them.
     */
    boolean mayBeInterpreted() {
        return arguments.stream().skip(1).anyMatch(argument -> Arrays.equals(argument, filename));
    }

    /** What the caller passed as one of its {@code count} arguments, if that can be told. */
    byte @Nullable [] argument(int index, int count, boolean countIsPartial) {
        if (!mayBeInterpreted() || (!cut && !countIsPartial && arguments.size() == count)) {
            return index < arguments.size() ? arguments.get(index) : null;
        }
        int shifted = arguments.size() - count + index;
        return index == 0 || cut || countIsPartial || shifted < 0 ? null : arguments.get(shifted);
    }
}
