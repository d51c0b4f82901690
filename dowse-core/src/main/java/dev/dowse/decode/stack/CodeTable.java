package dev.dowse.decode.stack;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.CodeRecord;
import dev.dowse.decode.runtime.ProcessFiles;
import dev.dowse.decode.runtime.RuntimeBuild;
import dev.dowse.decode.runtime.RuntimeCode;
import dev.dowse.decode.runtime.TargetMemory;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * The code of runtimes that the BPF programs have described, by its id. It mirrors their {@code told_code}, so it holds
 * all that they will not describe again, and no more.
 */
final class CodeTable {
    /** A walk can replace an entry that it has already used, and another CPU's walk can too. */
    private static final int MOST_REPLACED = 2 * Abi.MAX_WALKED_FRAMES;

    /** The most positions in one function whose frames are kept. */
    private static final int MOST_POSITIONS = 1024;

    private static final CodePoint UNNAMED = CodePoint.ofRuntime(RuntimeCode.UNNAMED.at(0));

    private record Entry(long id, RuntimeCode code, Map<Integer, CodePoint> points) {}

    private final Runtimes runtimes;
    private final SequencedMap<Long, Entry> replaced = new LinkedHashMap<>();
    private @Nullable Entry[] slots = {};

    CodeTable(Runtimes runtimes) {
        this.runtimes = runtimes;
    }

    /** Takes a {@code struct code}. */
    void add(ByteBuffer data, int at, int length, ProcessFiles files) {
        if (slots.length == 0) {
            slots = new Entry[Abi.CODE_SLOTS];
        }
        int slot = data.getInt(at + Abi.Code.SLOT);
        Entry old = slots[slot];
        if (old != null && replaced.putLast(old.id(), old) == null && replaced.size() > MOST_REPLACED) {
            replaced.pollFirstEntry();
        }
        slots[slot] = new Entry(data.getLong(at + Abi.Code.ID), read(data, at, length, files), HashMap.newHashMap(1));
    }

    private RuntimeCode read(ByteBuffer data, int at, int length, ProcessFiles files) {
        RuntimeBuild build = runtimes.withLayout(data.getChar(at + Abi.Code.LAYOUT));
        try (ProcessMemory process = new ProcessMemory(new Task(data.getInt(at + Abi.Header.PID)))) {
            return build == null
                    ? RuntimeCode.UNNAMED
                    : build.read(CodeRecord.of(data, at, length, process::read, files, this::codeOf));
        } catch (TargetMemory.Unreadable e) {
            return RuntimeCode.UNNAMED;
        }
    }

    private @Nullable Entry find(long id) {
        int first = (int) id & (Abi.CODE_SLOTS - 2);
        for (int slot = first; slot < first + 2 && slot < slots.length; slot++) {
            Entry entry = slots[slot];
            if (entry != null && entry.id() == id) {
                return entry;
            }
        }
        return replaced.get(id);
    }

    private RuntimeCode codeOf(long id) {
        Entry entry = find(id);
        return entry == null ? RuntimeCode.UNNAMED : entry.code();
    }

    CodePoint at(long id, int position) {
        Entry entry = find(id);
        if (entry == null) {
            return UNNAMED;
        }
        if (entry.points().size() >= MOST_POSITIONS) {
            entry.points().clear();
        }
        return entry.points()
                .computeIfAbsent(position, _ -> CodePoint.ofRuntime(entry.code().at(position)));
    }
}
