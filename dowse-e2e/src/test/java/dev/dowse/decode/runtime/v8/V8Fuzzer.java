package dev.dowse.decode.runtime.v8;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.Extent;
import dev.dowse.decode.runtime.CodeRecord;
import dev.dowse.decode.runtime.ProcessFiles;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.e2e.fuzz.Fuzzer;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * Descriptions of V8's code, whose parts are all the target's choice. An input is a version, and then records: a kind, a
 * subject, two bytes of size, and chunks. A record's id is its number. It is accepted if the last has a frame with a line.
 */
public final class V8Fuzzer implements Fuzzer {
    private static final List<V8Version> VERSIONS = List.of(V8Version.NODE_20, V8Version.NODE_22, V8Version.NODE_24);
    private static final int RECORD_HEAD = 4;
    private static final int MOST_RECORDS = 64;
    private static final byte[] SOURCE = "function total() {\r\n  price();\r  tax();\n}\n".getBytes(UTF_8);

    private static final ProcessFiles FILES = new ProcessFiles() {
        @Override
        public Optional<byte[]> loadedAt(long address, int size) {
            return Optional.empty();
        }

        @Override
        public byte[] startOf(String path, int size) {
            return Arrays.copyOf(SOURCE, Math.min(size, SOURCE.length));
        }
    };

    @Override
    public List<byte[]> seeds() {
        byte[] positions = part(Abi.V8_PART_POSITIONS, "0004 0454 0828");
        byte[] copied = record(
                Abi.V8_CODE_SCRIPT, 0, part(Abi.V8_PART_NAME, "612e6a73"), part(Abi.V8_PART_SOURCE, SOURCE), links());
        byte[] inFile = record(
                Abi.V8_CODE_SCRIPT,
                0,
                part(Abi.V8_PART_NAME, "file:///a%20b.mjs".getBytes(UTF_8)),
                part(Abi.V8_PART_SOURCE_ENDS, joined(SOURCE, SOURCE)),
                links());
        byte[] function = record(
                Abi.V8_CODE_FUNCTION,
                0,
                part(Abi.V8_PART_INFERRED_NAME | Abi.V8_PART_WIDE, "合计".getBytes(UTF_16LE)),
                positions,
                links(1));
        byte[] baseline = joined(
                record(Abi.V8_CODE_PARTS, 0, part(Abi.V8_PART_POSITIONS, "0408")),
                record(
                        Abi.V8_CODE_BASELINE,
                        3,
                        part(Abi.V8_PART_POSITIONS, "0808"),
                        part(Abi.V8_PART_BYTECODES, "0d01 000d0101 0e"),
                        links(2)));
        byte[] turbofan = record(
                Abi.V8_CODE_TURBOFAN,
                0,
                part(Abi.V8_PART_POSITIONS, "0a54 108080808010"),
                part(Abi.V8_PART_INLINING, "2a00000000000000 0000000000000000"),
                part(Abi.V8_PART_SAFEPOINTS, "08000000 01000000 a1000000 1000 01 1f00"),
                links(2, 2));
        byte[] maglev = record(
                Abi.V8_CODE_MAGLEV,
                0,
                part(Abi.V8_PART_SAFEPOINTS, "08000000 01000000 a1000000 00000000 1000 01 1f00 00"),
                part(Abi.V8_PART_DEOPTIMISATIONS, "00".repeat(13 * Long.BYTES) + "000000000b000000"),
                part(Abi.V8_PART_TRANSLATIONS, "0e000202 0104020004 2602 0e0b0404 2f 0108000004"),
                links(2, 2));
        return List.of(
                joined(new byte[] {0}, inFile, function),
                joined(new byte[] {1}, copied, function, baseline),
                joined(new byte[] {2}, copied, function, turbofan),
                joined(new byte[] {2}, copied, function, maglev));
    }

    private static byte[] joined(byte[]... pieces) {
        ByteArrayOutputStream all = new ByteArrayOutputStream();
        Arrays.stream(pieces).forEach(all::writeBytes);
        return all.toByteArray();
    }

    private static ByteBuffer buffer(int size) {
        return ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static byte[] record(int kind, int subject, byte[]... chunks) {
        byte[] all = joined(chunks);
        return joined(
                buffer(RECORD_HEAD)
                        .put((byte) kind)
                        .put((byte) subject)
                        .putChar((char) all.length)
                        .array(),
                all);
    }

    private static byte[] part(int kind, String hex) {
        return part(kind, HexFormat.of().parseHex(hex.replace(" ", "")));
    }

    private static byte[] part(int kind, byte[] bytes) {
        ByteBuffer chunk = buffer(Abi.Chunk.BYTES)
                .putChar(Abi.Chunk.SIZE, (char) bytes.length)
                .put(Abi.Chunk.KIND, (byte) kind);
        return joined(chunk.array(), bytes);
    }

    private static byte[] links(long... ids) {
        ByteBuffer links = buffer(Abi.V8Links.IDS + ids.length * Long.BYTES).putInt(Abi.V8Links.LENGTH, SOURCE.length);
        links.position(Abi.V8Links.IDS).asLongBuffer().put(ids);
        return part(Abi.V8_PART_LINKS, links.array());
    }

    @Override
    public boolean hasOffsets() {
        return true;
    }

    @Override
    public boolean accepts(byte[] input) {
        ByteBuffer records = ByteBuffer.wrap(input).order(ByteOrder.LITTLE_ENDIAN);
        V8Version version = VERSIONS.get(records.hasRemaining() ? Math.floorMod(records.get(), VERSIONS.size()) : 0);
        V8Build build = new V8Build(version, buffer(0), new Extent(0, 0));
        List<RuntimeCode> known = new ArrayList<>(List.of(RuntimeCode.UNNAMED));
        boolean hasLine = false;
        while (records.remaining() >= RECORD_HEAD && known.size() < MOST_RECORDS) {
            RuntimeCode code = readNext(records, build, known);
            known.add(code);
            List<List<RuntimeCode.Call>> frames = IntStream.range(Abi.V8_NO_POSITION, 32)
                    .flatMap(position -> IntStream.of(position, position | Abi.V8_INTERRUPTED))
                    .mapToObj(code::at)
                    .toList();
            assertThat(frames)
                    .noneMatch(
                            calls -> calls.isEmpty() || calls.getLast().frame().inlined());
            hasLine = frames.stream()
                    .flatMap(List::stream)
                    .anyMatch(call -> call.frame().line().isPresent());
        }
        return hasLine;
    }

    private static RuntimeCode readNext(ByteBuffer records, V8Build build, List<RuntimeCode> known) {
        ByteBuffer head = buffer(Abi.Code.BYTES)
                .putChar(Abi.Code.KIND, (char) Byte.toUnsignedInt(records.get()))
                .putLong(Abi.Code.SUBJECT, records.get());
        byte[] chunks = new byte[Math.min(records.getChar(), records.remaining())];
        records.get(chunks);
        ByteBuffer data = ByteBuffer.wrap(joined(head.array(), chunks)).order(ByteOrder.LITTLE_ENDIAN);
        try {
            return build.read(CodeRecord.of(
                    data,
                    0,
                    data.limit(),
                    (address, size) -> Optional.of(new byte[size]).filter(_ -> address % 2 == 1),
                    FILES,
                    id -> id >= 0 && id < known.size() ? known.get((int) id) : RuntimeCode.UNNAMED));
        } catch (TargetMemory.Unreadable e) {
            return RuntimeCode.UNNAMED;
        }
    }
}
