package dev.dowse.decode.runtime.hotspot;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Exports;
import dev.dowse.decode.runtime.MemoryImage;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.decode.runtime.RuntimeReader;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.e2e.fuzz.Fuzzer;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HexFormat;
import java.util.List;

/**
 * The memory around a method, and the JVM's tables of its own layout. Those are this JVM's, with the damage that the
 * input's last bytes list: each four are a place in the table of fields, and two bytes to flip there.
 */
public final class HotspotFuzzer implements Fuzzer {
    private static final int METHOD = 8;
    private static final int CONSTANT = 128;
    private static final int POOL = 256;
    private static final int HOLDER = 384;
    private static final int SYMBOLS = 448;
    private static final int DAMAGE = 960;

    private final Task.Code jvm = Task.self().mappings().stream()
            .filter(code -> code.path().endsWith("/libjvm.so"))
            .findFirst()
            .orElseThrow();
    private final ElfFile elf = ElfFile.open(jvm.link(), jvm.path());
    private final Exports exports = new Exports(elf);
    private final TargetMemory self = new ProcessMemory(Task.self())::read;
    private final long table = self.word(
            jvm.start() + exports.find("gHotSpotVMStructs").orElseThrow().start());

    private RuntimeReader.Finding examine(TargetMemory memory) {
        return new HotspotReader().examine(new RuntimeReader.Loaded(elf, exports, memory, jvm.start()));
    }

    @Override
    public List<byte[]> seeds() {
        HotspotLayout layout = ((HotspotBuild) ((RuntimeReader.Supported) examine(self)).build()).layout();
        int bytecodes = layout.get(Abi.HotspotLayout.BYTECODES);
        ByteBuffer memory = MemoryImage.blank()
                .putLong(METHOD + layout.get(Abi.HotspotLayout.CONST_METHOD), CONSTANT)
                .putLong(CONSTANT + layout.get(Abi.HotspotLayout.POOL), POOL)
                .putInt(CONSTANT + layout.get(Abi.HotspotLayout.WORDS), bytecodes / Long.BYTES + 4)
                .putChar(CONSTANT + layout.get(Abi.HotspotLayout.FLAGS), (char) 1)
                .putChar(CONSTANT + layout.get(Abi.HotspotLayout.BYTECODES_SIZE), (char) 16)
                .putChar(CONSTANT + layout.get(Abi.HotspotLayout.NAME_INDEX), (char) 1)
                .put(CONSTANT + bytecodes + 16, HexFormat.of().parseHex("ff01c50221ff0904"))
                .putLong(POOL + layout.get(Abi.HotspotLayout.HOLDER), HOLDER)
                .putChar(POOL + layout.get(Abi.HotspotLayout.FILE_INDEX), (char) 2)
                .putLong(HOLDER + layout.get(Abi.HotspotLayout.CLASS_NAME), SYMBOLS);
        List<String> names = List.of("com/shop/Cart", "größe", "Cart.java");
        for (int i = 0; i < names.size(); i++) {
            byte[] text = names.get(i).getBytes(UTF_8);
            int symbol = SYMBOLS + 32 * i;
            memory.putLong(POOL + layout.get(Abi.HotspotLayout.POOL_ENTRIES) + i * Long.BYTES, symbol)
                    .putChar(symbol + layout.get(Abi.HotspotLayout.SYMBOL_LENGTH), (char) text.length)
                    .put(symbol + layout.get(Abi.HotspotLayout.SYMBOL_TEXT), text);
        }
        return List.of(memory.array());
    }

    @Override
    public boolean hasOffsets() {
        return true;
    }

    @Override
    public boolean accepts(byte[] input) {
        ByteBuffer given = ByteBuffer.wrap(input).order(ByteOrder.LITTLE_ENDIAN);
        TargetMemory damaged = (address, size) -> self.tryToRead(address, size).map(bytes -> {
            for (int at = DAMAGE; at + Integer.BYTES <= input.length; at += Integer.BYTES) {
                long inside = table + given.getChar(at) - address;
                if (inside >= 0 && inside + 1 < size) {
                    bytes[(int) inside] ^= input[at + 2];
                    bytes[(int) inside + 1] ^= input[at + 3];
                }
            }
            return bytes;
        });
        return examine(damaged) instanceof RuntimeReader.Supported(RuntimeBuild build)
                && new MemoryImage(input).hasLinesOf(build, Abi.CODE_FUNCTION, METHOD);
    }
}
