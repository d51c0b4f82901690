package dev.dowse.decode.runtime.v8;

import dev.dowse.decode.runtime.TargetMemory;
import java.lang.ref.SoftReference;
import java.util.Optional;
import java.util.function.Function;

/**
 * One of V8's tables, kept as it was packed. The target decides how much of these there is, so they are dropped if
 * memory runs short.
 */
final class PackedTable {
    private final SoftReference<byte[]> bytes;

    PackedTable(CodeDescription description, int part) {
        this.bytes = new SoftReference<>(description.part(part).orElse(null));
    }

    boolean isMissing() {
        return bytes.refersTo(null);
    }

    /** What a search finds in the table; empty too if the table is missing or damaged. */
    <T> Optional<T> search(Function<byte[], Optional<T>> search) {
        try {
            return Optional.ofNullable(bytes.get()).flatMap(search);
        } catch (TargetMemory.Unreadable e) {
            return Optional.empty();
        }
    }
}
