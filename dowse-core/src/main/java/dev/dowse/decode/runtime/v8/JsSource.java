package dev.dowse.decode.runtime.v8;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.CodeRecord;
import dev.dowse.decode.runtime.TargetMemory;
import java.util.Arrays;
import java.util.Optional;

/**
 * Finds the text of a script. Of a large or an external one, the BPF programs copy only both ends. The collector moves
 * neither, so it is read where it was, or else from its file, and counts if its size and its ends are the same.
 */
record JsSource(CodeDescription description, CodeRecord record) {
    private static final int LARGEST = 32 << 20;

    /** The bytes of each character. */
    int width() {
        return description.links().getInt(Abi.V8Links.IS_WIDE) == 0 ? 1 : 2;
    }

    /** The characters as V8 has them, of the script with a name. */
    Optional<byte[]> characters(String name) {
        long address = description.links().getLong(Abi.V8Links.SOURCE);
        long length = Integer.toUnsignedLong(description.links().getInt(Abi.V8Links.LENGTH));
        if (length * width() > LARGEST) {
            return Optional.empty();
        }
        int size = (int) length * width();
        return description
                .part(Abi.V8_PART_SOURCE)
                .filter(copy -> copy.length == size)
                .or(() -> record.files().loadedAt(address, size))
                .or(() -> inProcess(address, size).filter(this::hasSameEnds))
                .or(() -> Optional.of(inFile(name, size)).filter(text -> text.length == size && hasSameEnds(text)));
    }

    private boolean hasSameEnds(byte[] text) {
        int end = Math.min(text.length, Abi.V8_SOURCE_END_BYTES);
        return description
                .part(Abi.V8_PART_SOURCE_ENDS)
                .filter(ends -> ends.length == 2 * end
                        && Arrays.equals(text, 0, end, ends, 0, end)
                        && Arrays.equals(text, text.length - end, text.length, ends, end, 2 * end))
                .isPresent();
    }

    private Optional<byte[]> inProcess(long address, int size) {
        byte[] text = {};
        for (int at = 0; at < size; at += TargetMemory.MOST_BYTES) {
            byte[] piece = record.process()
                    .tryToRead(address + at, Math.min(size - at, TargetMemory.MOST_BYTES))
                    .orElse(null);
            if (piece == null) {
                return Optional.empty();
            }
            text = at == 0 ? new byte[size] : text;
            System.arraycopy(piece, 0, text, at, piece.length);
        }
        return Optional.of(text);
    }

    /** UTF-8 takes at most twice the bytes that V8 does. */
    private byte[] inFile(String path, int size) {
        return new String(record.files().startOf(path, 2 * size + 1), UTF_8)
                .getBytes(width() == 1 ? ISO_8859_1 : UTF_16LE);
    }
}
