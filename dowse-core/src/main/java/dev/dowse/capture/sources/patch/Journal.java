package dev.dowse.capture.sources.patch;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.arch.Patcher.Write;
import dev.dowse.binary.elf.Extent;
import dev.dowse.linux.sys.Libc;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;

/** The list of an image's writes, as it is kept in the process for whoever takes them out. */
final class Journal {
    private Journal() {}

    static void write(List<Write> writes, ByteBuffer image, int start) {
        int at = start;
        for (Write write : writes) {
            image.putLong(at + Abi.JournalEntry.ADDRESS, write.address())
                    .putInt(at + Abi.JournalEntry.SIZE, write.patched().size())
                    .putInt(at + Abi.JournalEntry.IS_ISLAND, write.isIsland() ? 1 : 0)
                    .put(at + Abi.JournalEntry.ORIGINAL, write.original().toByteArray())
                    .put(at + Abi.JournalEntry.PATCHED, write.patched().toByteArray());
            at += Abi.JournalEntry.BYTES;
        }
    }

    /** A tracer that was killed as it wrote the journal has left some entries empty, and has made none of the writes. */
    static List<Write> read(ByteBuffer entries) {
        List<Write> writes = new ArrayList<>();
        for (int at = 0; at < entries.limit(); at += Abi.JournalEntry.BYTES) {
            int size = entries.getInt(at + Abi.JournalEntry.SIZE);
            if (size > 0 && size <= Abi.PATCH_BYTES) {
                writes.add(new Write(
                        entries.getLong(at + Abi.JournalEntry.ADDRESS),
                        ByteString.copyFrom(entries.slice(at + Abi.JournalEntry.ORIGINAL, size)),
                        ByteString.copyFrom(entries.slice(at + Abi.JournalEntry.PATCHED, size)),
                        entries.getInt(at + Abi.JournalEntry.IS_ISLAND) != 0));
            }
        }
        return writes;
    }

    /** The runs of pages that hold some addresses. */
    static List<Extent> pagesOf(LongStream addresses) {
        List<Extent> runs = new ArrayList<>();
        addresses.map(address -> address & -Libc.PAGE_SIZE).sorted().distinct().forEach(page -> {
            boolean goesOn = !runs.isEmpty() && runs.getLast().end() == page;
            runs.add(new Extent(goesOn ? runs.removeLast().start() : page, page + Libc.PAGE_SIZE));
        });
        return runs;
    }
}
