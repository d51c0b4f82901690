package dev.dowse.decode.runtime.v8;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.CodeRecord;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.decode.wire.Chunks;
import java.io.ByteArrayOutputStream;
import java.lang.ref.SoftReference;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The strings and arrays that the BPF programs have copied of some code. While more are to come in another record, it
 * waits for that in the table of code, though no frame is of it.
 */
final class CodeDescription implements RuntimeCode {
    /** A longer name is cut. */
    private static final int LONGEST_TEXT = 1024;

    /** The parts by their kind; names are kept as UTF-16. */
    private record Parts(Map<Integer, ByteArrayOutputStream> joined, Set<Integer> unreadable) {}

    /** The rest of a description may never come. */
    private final SoftReference<Parts> waiting;

    private final @Nullable Parts parts;
    private final ByteBuffer links;
    private final List<RuntimeCode> linked = new ArrayList<>();

    private CodeDescription(Parts parts, CodeRecord record) {
        boolean isWhole = record.kind() != Abi.V8_CODE_PARTS;
        this.waiting = new SoftReference<>(isWhole ? null : parts);
        this.parts = isWhole ? parts : null;
        this.links = ByteBuffer.allocate(Abi.V8Links.IDS).order(ByteOrder.LITTLE_ENDIAN);
        ByteBuffer own = record.own();
        links.put(0, own, 0, Math.min(own.limit(), links.limit()));
        for (int at = Abi.V8Links.IDS; at + Long.BYTES <= own.limit(); at += Long.BYTES) {
            linked.add(record.known().apply(own.getLong(at)));
        }
    }

    static CodeDescription of(CodeRecord record) {
        Parts parts = record.subject() == 0 ? new Parts(new HashMap<>(), new HashSet<>()) : earlierParts(record);
        Chunks chunks = record.chunks();
        for (int i = 0; i < chunks.count(); i++) {
            chunks.select(i);
            int kind = chunks.kind() & (Abi.V8_PART_WIDE - 1);
            byte[] bytes = new byte[chunks.size()];
            chunks.data().get(chunks.offset(), bytes);
            boolean isNarrowName = chunks.kind() == Abi.V8_PART_NAME || chunks.kind() == Abi.V8_PART_INFERRED_NAME;
            parts.joined()
                    .computeIfAbsent(kind, _ -> new ByteArrayOutputStream(bytes.length))
                    .writeBytes(isNarrowName ? new String(bytes, ISO_8859_1).getBytes(UTF_16LE) : bytes);
            if (!chunks.isReadable()) {
                parts.unreadable().add(kind);
            }
        }
        return new CodeDescription(parts, record);
    }

    private static Parts earlierParts(CodeRecord record) {
        SoftReference<Parts> waiting = record.known().apply(record.subject()) instanceof CodeDescription earlier
                ? earlier.waiting
                : new SoftReference<>(null);
        Parts parts = waiting.get();
        if (parts == null) {
            throw new TargetMemory.Unreadable("the start of a description");
        }
        waiting.clear();
        return parts;
    }

    /** One of the {@code V8_PART_} constants; empty if it could not be copied whole. A part that the code lacks has no bytes. */
    Optional<byte[]> part(int kind) {
        return Optional.ofNullable(parts)
                .filter(all -> !all.unreadable().contains(kind))
                .map(all -> Optional.ofNullable(all.joined().get(kind))
                        .map(ByteArrayOutputStream::toByteArray)
                        .orElseGet(() -> new byte[0]));
    }

    /** A part that is a name. Half of a surrogate pair, which JavaScript allows, is replaced. */
    Optional<String> text(int kind) {
        return part(kind).map(bytes -> new String(bytes, 0, Math.min(bytes.length, 2 * LONGEST_TEXT), UTF_16LE));
    }

    /** The fields of the {@code struct v8_links}, up to its ids. */
    ByteBuffer links() {
        return links;
    }

    /** The code that one of the links' ids stands for. */
    RuntimeCode linked(int index) {
        return index < linked.size() ? linked.get(index) : UNNAMED;
    }

    List<RuntimeCode> allLinked() {
        return List.copyOf(linked);
    }

    @Override
    public List<Call> at(int position) {
        return UNNAMED.at(position);
    }
}
