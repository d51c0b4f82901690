package dev.dowse.decode;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.decode.wire.Descriptions;
import dev.dowse.event.Event;
import dev.dowse.event.Location;
import dev.dowse.event.Origin;
import dev.dowse.linux.proc.Task;
import java.nio.ByteBuffer;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.SequencedMap;

/** Makes events from the records of page faults, with the function named from its file's symbols. */
final class Faults {
    private static final int KNOWN_FILES = 64;

    private static final long TRUSTED_NANOS = 20_000_000;

    private record Key(String path, long inode) {}

    /** {@code file} is closed, with its functions read. It was last seen to be the mapped one for that process. */
    private record Known(Optional<ElfFile> file, int pid, long seenNanos) {}

    private final Chunks chunks = new Chunks();
    private final SequencedMap<Key, Known> files = new LinkedHashMap<>(KNOWN_FILES, 0.75f, true);
    private final boolean locates;

    /** Finding the mappings and functions of addresses reads files, so it is left out where faults are only counted. */
    Faults(boolean locates) {
        this.locates = locates;
    }

    Event.Fault decode(ByteBuffer data, int at, int length, Origin origin) {
        chunks.clear();
        if (locates) {
            chunks.add(data, at + Abi.Fault.BYTES, at + length);
        }
        return new Event.Fault(
                origin,
                data.getInt(at + Abi.Fault.MAJOR) != 0,
                data.getInt(at + Abi.Fault.IN_KERNEL) != 0,
                locate(data.getLong(at + Abi.Fault.ADDRESS), origin, false),
                locate(data.getLong(at + Abi.Fault.IP), origin, true));
    }

    private Location locate(long address, Origin origin, boolean isCode) {
        if (!chunks.find(address, Abi.CHUNK_MAPPING)) {
            return new Location(address, Optional.empty(), OptionalLong.empty(), Optional.empty());
        }
        String mapping = requireNonNull(Descriptions.name(chunks)).text();
        OptionalLong offset = Descriptions.fileOffset(chunks);
        Optional<String> function = isCode && offset.isPresent()
                ? file(new Key(mapping, Descriptions.inode(chunks)), origin)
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

    /** No file stays open, so its inode's number can come to be another's. That is why it is looked at again. */
    private Optional<ElfFile> file(Key key, Origin origin) {
        Known known = files.get(key);
        boolean isSameProcess = known != null && known.pid() == origin.pid();
        if (known != null && isSameProcess && System.nanoTime() - known.seenNanos() < TRUSTED_NANOS) {
            return known.file();
        }
        Optional<ElfFile> old = known == null ? Optional.empty() : known.file();
        Optional<ElfFile> file = read(new Task(origin.tid()).file("root") + key.path(), key, old)
                .or(() -> read(key.path(), key, old))
                .or(() -> old.filter(_ -> isSameProcess));
        files.put(key, new Known(file, origin.pid(), System.nanoTime()));
        if (files.size() > KNOWN_FILES) {
            files.pollFirstEntry();
        }
        return file;
    }

    /** Reads a file only if it is the very one that was mapped, since the path may by now lead to another. */
    private static Optional<ElfFile> read(String path, Key key, Optional<ElfFile> old) {
        try (ElfFile elf = ElfFile.open(Path.of(path), key.path())) {
            if (old.filter(known -> known.id().equals(elf.id())).isPresent()) {
                return old;
            }
            if (elf.id().inode() == key.inode()) {
                elf.functions().all();
                return Optional.of(elf);
            }
        } catch (BinaryException | InvalidPathException e) {
            // The fault is then shown by its file and offset.
        }
        return Optional.empty();
    }
}
