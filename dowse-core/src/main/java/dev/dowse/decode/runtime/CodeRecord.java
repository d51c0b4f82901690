package dev.dowse.decode.runtime;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Optional;
import java.util.function.LongFunction;

/**
 * A {@code struct code}. It is valid only while that record is being read.
 *
 * @param kind one of the {@code CODE_} constants
 * @param own what the BPF programs have worked out themselves; empty if there is nothing
 * @param process the process's memory as it is now
 * @param known gives the code of an earlier record by its id, or {@link RuntimeCode#UNNAMED}
 */
public record CodeRecord(
        int kind,
        long subject,
        ByteBuffer own,
        Chunks chunks,
        TargetMemory process,
        ProcessFiles files,
        LongFunction<RuntimeCode> known) {
    public static CodeRecord of(
            ByteBuffer data,
            int at,
            int length,
            TargetMemory process,
            ProcessFiles files,
            LongFunction<RuntimeCode> known) {
        Chunks chunks = new Chunks();
        chunks.add(data, at + Abi.Code.BYTES, at + length);
        ByteBuffer own = chunks.find(0, 0) ? data.slice(chunks.offset(), chunks.size()) : Chunks.NO_DATA.slice();
        return new CodeRecord(
                data.getChar(at + Abi.Code.KIND),
                data.getLong(at + Abi.Code.SUBJECT),
                own.order(ByteOrder.LITTLE_ENDIAN),
                chunks,
                process,
                files,
                known);
    }

    /** The record's chunks, and for what they lack the process itself. */
    public TargetMemory memory() {
        TargetMemory copied = this::copyIn;
        return copied.or(process);
    }

    private Optional<byte[]> copyIn(long address, int size) {
        for (int i = 0; i < chunks.count(); i++) {
            chunks.select(i);
            long inside = address - chunks.address();
            if (inside >= 0 && inside <= chunks.size() - size) {
                int start = chunks.offset() + (int) inside;
                return Optional.of(Arrays.copyOfRange(chunks.data().array(), start, start + size));
            }
        }
        return Optional.empty();
    }
}
