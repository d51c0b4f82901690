package dev.dowse.capture.sources.patch;

import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.linux.proc.ProcessMemory;
import dev.dowse.linux.proc.Task;
import dev.dowse.linux.sys.SystemException;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A process's vDSO. Every 64-bit process has the same one, so its contents are read from dowse's own. */
record Vdso(long start, long end) {
    private static @Nullable Contents own;

    private record Contents(int size, int used, Map<String, Long> functions) {}

    static Vdso in(Task thread) {
        Vdso found = find(thread);
        if (found.end - found.start != contents().size) {
            throw new SystemException("its vDSO is not the same as dowse's");
        }
        return found;
    }

    private static Vdso find(Task thread) {
        return thread.code().stream()
                .filter(code -> code.path().equals("[vdso]"))
                .map(code -> new Vdso(code.start(), code.end()))
                .findFirst()
                .orElseThrow(() -> new SystemException("it has no vDSO"));
    }

    private static synchronized Contents contents() {
        if (own == null) {
            Vdso mapping = find(Task.self());
            byte[] image = ProcessMemory.read(Task.self(), mapping.start, (int) (mapping.end - mapping.start))
                    .orElseThrow(() -> new SystemException("cannot read the vDSO"));
            Map<String, Long> functions = new HashMap<>();
            try (ObjectFile file = ObjectFile.of(image, "[vdso]")) {
                for (FunctionSymbol function : file.functions().all()) {
                    functions.put(
                            function.name(),
                            file.elf().codeOffset(function.address()).orElseThrow());
                }
            }
            // The image ends with its section headers, which the ELF header places.
            int used = (int) RemoteMemory.wrap(image).getLong(0x28)
                    + RemoteMemory.wrap(image).getChar(0x3a)
                            * RemoteMemory.wrap(image).getChar(0x3c);
            own = new Contents(image.length, used, functions);
        }
        return own;
    }

    boolean contains(long address) {
        return address >= start && address < end;
    }

    long function(String name) {
        Long offset = contents().functions.get("__vdso_" + name);
        if (offset == null) {
            throw new SystemException("the vDSO has no " + name);
        }
        return start + offset;
    }

    /** The address of bytes that are mapped with the vDSO, but are no part of it. */
    long spareRoom(int size) {
        if (contents().used + size > contents().size) {
            throw new SystemException("this kernel's vDSO has no spare room");
        }
        return end - size;
    }
}
