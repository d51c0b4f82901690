package dev.dowse.decode;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.binary.BinaryException;
import dev.dowse.binary.ElfFile;
import dev.dowse.binary.FunctionSymbol;
import dev.dowse.event.Event;
import dev.dowse.event.Location;
import dev.dowse.event.Origin;
import dev.dowse.process.Task;
import dev.dowse.wire.Chunks;
import dev.dowse.wire.Descriptions;
import java.nio.ByteBuffer;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;

/** Events from the records of page faults, with the function named from its file's symbols. */
final class Faults implements AutoCloseable {
    private static final int OPEN_FILES = 64;

    private record Key(String path, long inode) {}

    private final Chunks chunks = new Chunks();
    private final SequencedMap<Key, Optional<ElfFile>> files = new LinkedHashMap<>(OPEN_FILES, 0.75f, true);

    Event.Fault decode(ByteBuffer data, int at, int length, Origin origin) {
        chunks.clear();
        chunks.add(data, at + Abi.Fault.BYTES, at + length);
        return new Event.Fault(
                origin,
                data.getInt(at + Abi.Fault.MAJOR) != 0,
                data.getInt(at + Abi.Fault.IN_KERNEL) != 0,
                locate(data.getLong(at + Abi.Fault.ADDRESS), origin.tid(), false),
                locate(data.getLong(at + Abi.Fault.IP), origin.tid(), true));
    }

    private Location locate(long address, int tid, boolean isCode) {
        if (!chunks.find(address, Abi.CHUNK_MAPPING)) {
            return new Location(address, Optional.empty(), OptionalLong.empty(), Optional.empty());
        }
        String mapping = requireNonNull(Descriptions.name(chunks)).text();
        OptionalLong offset = Descriptions.fileOffset(chunks);
        Optional<String> function = isCode && offset.isPresent()
                ? file(new Key(mapping, Descriptions.inode(chunks)), tid)
                        .flatMap(elf -> function(elf, offset.getAsLong()))
                : Optional.empty();
        return new Location(address, Optional.of(mapping), offset, function);
    }

    private static Optional<String> function(ElfFile elf, long offset) {
        OptionalLong address = elf.codeAddress(offset);
        return address.isEmpty()
                ? Optional.empty()
                : elf.functions().covering(address.getAsLong()).map(FunctionSymbol::name);
    }

    private Optional<ElfFile> file(Key key, int tid) {
        if (files.size() > OPEN_FILES) {
            files.pollFirstEntry().getValue().ifPresent(ElfFile::close);
        }
        return files.computeIfAbsent(
                key,
                wanted -> open(new Task(tid).file("root") + key.path(), key).or(() -> open(key.path(), key)));
    }

    /** Only the very file that was mapped: the path may by now be another's. */
    private static Optional<ElfFile> open(String path, Key key) {
        try {
            ElfFile elf = ElfFile.open(Path.of(path), key.path());
            if (elf.id().inode() == key.inode()) {
                return Optional.of(elf);
            }
            elf.close();
        } catch (BinaryException | InvalidPathException e) {
            // The fault is then shown by its file and offset.
        }
        return Optional.empty();
    }

    @Override
    public void close() {
        files.values().forEach(file -> file.ifPresent(ElfFile::close));
    }
}
