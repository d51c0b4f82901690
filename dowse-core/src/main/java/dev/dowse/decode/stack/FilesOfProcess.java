package dev.dowse.decode.stack;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.decode.runtime.ProcessFiles;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.linux.sys.TargetFiles;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** The files of a process whose code is described at a time and with a layout. Each is opened for one read. */
record FilesOfProcess(AddressSpace space, long time, int layout) implements ProcessFiles {
    @Override
    public Optional<byte[]> loadedAt(long address, int size) {
        Runtimes.Hosted runtime = space.runtime(time, layout);
        try (ElfFile elf = space.mappings().stream()
                .filter(mapping -> mapping.isFile() && mapping.path().equals(runtime.path()))
                .findFirst()
                .flatMap(mapping -> FileSnapshots.openElf(mapping, space.lineage))
                .orElse(null)) {
            return elf == null ? Optional.empty() : elf.copyOf(address - runtime.bias(), size);
        } catch (BinaryException | SystemException e) {
            return Optional.empty();
        }
    }

    /** Once the process has ended, those that it came from may share its root, and so may dowse. */
    @Override
    public byte[] startOf(String path, int size) {
        try {
            return Stream.concat(space.lineage.stream().map(pid -> "/proc/" + pid + "/root"), Stream.of(""))
                    .filter(_ -> path.startsWith("/"))
                    .map(root -> TargetFiles.startOf(Path.of(root + path), size))
                    .filter(bytes -> bytes.length > 0)
                    .findFirst()
                    .orElseGet(() -> new byte[0]);
        } catch (InvalidPathException e) {
            return new byte[0];
        }
    }
}
