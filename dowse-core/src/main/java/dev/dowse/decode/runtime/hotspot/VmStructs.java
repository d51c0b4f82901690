package dev.dowse.decode.runtime.hotspot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.dowse.decode.runtime.RuntimeReader;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.linux.sys.Libc;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * The tables in which HotSpot describes its own classes for debuggers. It fills in the offsets as its library is
 * initialised, so they are read from a process, and not from the file.
 */
final class VmStructs {
    private static final int MOST_ENTRIES = 4096;
    private static final int LARGEST_ENTRY = 256;
    private static final int LONGEST_NAME = 128;

    private final RuntimeReader.Loaded file;
    private final Map<Long, long[]> pagesOfWords = new HashMap<>();
    private final Map<Long, byte[]> pagesOfText = new HashMap<>();
    private long lastPage = -1;
    private long[] lastWords = {};

    /** By {@code Type::field}: a field's offset, or a static field's address in the file. */
    private final Map<String, Long> fields = new HashMap<>();

    private final Map<String, Long> sizes = new HashMap<>();

    VmStructs(RuntimeReader.Loaded file) {
        this.file = file;
    }

    /** Whether the tables are complete. The stride of the last table is the last that the JVM fills in. */
    boolean isReady() {
        return variable("gHotSpotVMLongConstantEntryArrayStride") != 0;
    }

    /** Reads what the tables say of some types. A new JVM's frames wait for this, which runs before it is compiled. */
    void read(Set<String> types) {
        long type = variable("gHotSpotVMStructEntryTypeNameOffset");
        long field = variable("gHotSpotVMStructEntryFieldNameOffset");
        long isStatic = variable("gHotSpotVMStructEntryIsStaticOffset");
        long offset = variable("gHotSpotVMStructEntryOffsetOffset");
        long address = variable("gHotSpotVMStructEntryAddressOffset");
        long lastOwner = 0;
        String owner = "";
        for (long entry : entries("gHotSpotVMStructs", "gHotSpotVMStructEntryArrayStride", type)) {
            if (word(entry + type) != lastOwner) {
                lastOwner = word(entry + type);
                owner = name(lastOwner);
            }
            if (types.contains(owner)) {
                fields.put(
                        owner.concat("::").concat(name(word(entry + field))),
                        (int) word(entry + isStatic) != 0 ? word(entry + address) - file.bias() : word(entry + offset));
            }
        }
        long typeName = variable("gHotSpotVMTypeEntryTypeNameOffset");
        long size = variable("gHotSpotVMTypeEntrySizeOffset");
        for (long entry : entries("gHotSpotVMTypes", "gHotSpotVMTypeEntryArrayStride", typeName)) {
            sizes.put(name(word(entry + typeName)), word(entry + size));
        }
    }

    /** The addresses of a table's entries. The entry without a name ends it. */
    private long[] entries(String table, String strideName, long nameOffset) {
        long first = variable(table);
        long stride = Math.clamp(variable(strideName), Long.BYTES, LARGEST_ENTRY);
        long[] found = new long[MOST_ENTRIES];
        int count = 0;
        for (; count < MOST_ENTRIES && word(first + count * stride + nameOffset) != 0; count++) {
            found[count] = first + count * stride;
        }
        return Arrays.copyOf(found, count);
    }

    boolean has(String field) {
        return fields.containsKey(field);
    }

    /** The first of some fields that this JVM has, since they move from class to class. */
    long field(String... alternatives) {
        return firstOf(fields, alternatives);
    }

    Map<String, Long> fields() {
        return fields;
    }

    static long firstOf(Map<String, Long> fields, String... alternatives) {
        for (String name : alternatives) {
            Long found = fields.get(name);
            if (found != null) {
                return found;
            }
        }
        throw new TargetMemory.Unreadable(alternatives[0]);
    }

    long sizeOf(String type) {
        return Optional.ofNullable(sizes.get(type)).orElseThrow(() -> new TargetMemory.Unreadable(type));
    }

    private long variable(String symbol) {
        return word(file.bias()
                + file.exports()
                        .find(symbol)
                        .orElseThrow(() -> new TargetMemory.Unreadable(symbol))
                        .start());
    }

    private long word(long address) {
        long page = address & -Libc.PAGE_SIZE;
        if (page != lastPage) {
            lastWords = pagesOfWords.computeIfAbsent(page, _ -> {
                long[] words = new long[Libc.PAGE_SIZE / Long.BYTES];
                file.process().buffer(page, Libc.PAGE_SIZE).asLongBuffer().get(words);
                return words;
            });
            lastPage = page;
        }
        return lastWords[(int) (address - page) / Long.BYTES];
    }

    /** The C string at an address. */
    private String name(long address) {
        long page = address & -Libc.PAGE_SIZE;
        byte[] text = pagesOfText.computeIfAbsent(page, _ -> file.process().bytes(page, Libc.PAGE_SIZE + LONGEST_NAME));
        int start = (int) (address - page);
        String rest = new String(text, start, LONGEST_NAME, ISO_8859_1);
        return rest.substring(0, Math.max(0, rest.indexOf('\0')));
    }
}
