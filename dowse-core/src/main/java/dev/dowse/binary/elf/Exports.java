package dev.dowse.binary.elf;

import static dev.dowse.binary.elf.SymbolSection.SYMBOL_SIZE;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.stream.LongStream;

/** Looks up single symbols that a file exports. With a GNU hash table, that is far quicker than reading them all. */
public final class Exports {
    private static final int HEADER_SIZE = 16;

    private final ByteBuffer table;
    private final ByteBuffer symbols;
    private final ByteBuffer strings;

    public Exports(ElfFile elf) {
        this.table = elf.section(".gnu.hash");
        this.symbols = elf.section(".dynsym");
        this.strings = elf.section(".dynstr");
    }

    public boolean has(String name) {
        return find(name).isPresent();
    }

    /** The addresses in the file of the function or variable with a name. */
    public Optional<Extent> find(String name) {
        byte[] wanted = (name + '\0').getBytes(UTF_8);
        long bucketCount = word(0);
        if (bucketCount == 0) {
            return LongStream.range(0, symbols.limit() / SYMBOL_SIZE)
                    .mapToObj(index -> ifNamed(index, wanted))
                    .flatMap(Optional::stream)
                    .findFirst();
        }
        int hash = 5381;
        for (int i = 0; i < wanted.length - 1; i++) {
            hash = 33 * hash + Byte.toUnsignedInt(wanted[i]);
        }
        long buckets = HEADER_SIZE + word(8) * Long.BYTES;
        long chains = buckets + (bucketCount - word(4)) * Integer.BYTES;
        long index = word(buckets + Integer.toUnsignedLong(hash) % bucketCount * Integer.BYTES);
        for (; index > 0 && (index + 1) * SYMBOL_SIZE <= symbols.limit(); index++) {
            Optional<Extent> found = ifNamed(index, wanted);
            // The lowest bit marks the last symbol of a bucket.
            if (found.isPresent() || (word(chains + index * Integer.BYTES) & 1) != 0) {
                return found;
            }
        }
        return Optional.empty();
    }

    private Optional<Extent> ifNamed(long index, byte[] name) {
        int at = (int) index * SYMBOL_SIZE;
        long address = symbols.getLong(at + 8);
        return symbols.getShort(at + 6) != 0 && isNamed(symbols.getInt(at), name)
                ? Optional.of(new Extent(address, address + symbols.getLong(at + 16)))
                : Optional.empty();
    }

    private long word(long at) {
        return at >= 0 && at <= table.limit() - Integer.BYTES ? Integer.toUnsignedLong(table.getInt((int) at)) : 0;
    }

    private boolean isNamed(int offset, byte[] name) {
        return offset >= 0
                && offset <= strings.limit() - name.length
                && strings.slice(offset, name.length).equals(ByteBuffer.wrap(name));
    }
}
