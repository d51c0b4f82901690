package dev.dowse.binary.elf;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** What a file tells the dynamic loader. */
record DynamicSection(ElfFile elf, ByteBuffer entries, Optional<String> interpreter) {
    private static final int ENTRY_SIZE = 16;
    private static final int DT_NEEDED = 1;
    private static final int DT_STRTAB = 5;
    private static final int DT_STRSZ = 10;
    private static final int DT_SONAME = 14;
    private static final int DT_RPATH = 15;
    private static final int DT_RUNPATH = 29;
    private static final int DT_FLAGS_1 = 0x6ffffffb;
    private static final int DF_1_PIE = 0x8000000;

    /** Whether this is the dynamic section of a program, and not of a library. */
    boolean isOfProgram() {
        return values(DT_FLAGS_1).anyMatch(flags -> (flags & DF_1_PIE) != 0)
                || (interpreter.isPresent() && values(DT_SONAME).findAny().isEmpty());
    }

    Dependencies dependencies() {
        long offset = elf.offset(values(DT_STRTAB).findFirst().orElse(-1)).orElse(0);
        StringTable strings = new StringTable(
                elf.bytes().at(offset, values(DT_STRSZ).findFirst().orElse(0)), entries);
        IntFunction<List<String>> texts =
                tag -> values(tag).mapToObj(at -> strings.at((int) at)).toList();
        return new Dependencies(interpreter, texts.apply(DT_NEEDED), texts.apply(DT_RPATH), texts.apply(DT_RUNPATH));
    }

    private LongStream values(int tag) {
        return IntStream.range(0, entries.limit() / ENTRY_SIZE)
                .map(i -> i * ENTRY_SIZE)
                .takeWhile(at -> entries.getLong(at) != 0)
                .filter(at -> entries.getLong(at) == tag)
                .mapToLong(at -> entries.getLong(at + Long.BYTES));
    }
}
