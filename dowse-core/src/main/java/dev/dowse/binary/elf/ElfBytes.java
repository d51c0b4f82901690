package dev.dowse.binary.elf;

import static java.util.Objects.requireNonNull;

import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.FileStatus;
import dev.dowse.linux.sys.Libelf;
import dev.dowse.linux.sys.SystemException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Where an {@link ElfFile} reads from, within its allowance: a file, a snapshot of one, or bytes that are in no file.
 */
final class ElfBytes implements AutoCloseable {
    /** The file as it was when it was opened. */
    record Origin(FileId id, FileStatus status, String realPath) {}

    final String name;
    final ElfHeader header;
    final Libelf elf;
    final MemoryBudget allowance;
    final @Nullable Origin origin;
    final @Nullable FileSnapshot snapshot;

    private final @Nullable Descriptor file;
    private final Map<Extent, ByteBuffer> read = new HashMap<>();

    /** Takes over the descriptor, also when this fails. */
    static ElfBytes of(Descriptor file, String realPath, String name) {
        try {
            ElfHeader header = ElfHeader.read(offset -> file.readAt(offset, ElfHeader.SIZE), name);
            Origin origin = new Origin(FileId.of(file.path()), FileStatus.of(file), realPath);
            return new ElfBytes(
                    name,
                    header,
                    new Libelf(file),
                    new MemoryBudget(origin.status().stored()),
                    origin,
                    null,
                    file);
        } catch (IOException e) {
            file.close();
            throw new SystemException("cannot read " + name + "; is /proc mounted?", e);
        } catch (RuntimeException e) {
            file.close();
            throw e;
        }
    }

    static ElfBytes of(FileSnapshot snapshot) {
        return new ElfBytes(
                snapshot.name,
                snapshot.header,
                new Libelf(snapshot.image),
                snapshot.allowance,
                snapshot.origin,
                snapshot,
                null);
    }

    static ElfBytes of(byte[] image, String name) {
        ElfHeader header = ElfHeader.read(
                offset -> {
                    int start = Math.clamp(offset, 0, image.length);
                    return ByteBuffer.allocate(ElfHeader.SIZE)
                            .order(ByteOrder.LITTLE_ENDIAN)
                            .put(image, start, Math.min(ElfHeader.SIZE, image.length - start));
                },
                name);
        return new ElfBytes(name, header, new Libelf(image), new MemoryBudget(image.length), null, null, null);
    }

    private ElfBytes(
            String name,
            ElfHeader header,
            Libelf elf,
            MemoryBudget allowance,
            @Nullable Origin origin,
            @Nullable FileSnapshot snapshot,
            @Nullable Descriptor file) {
        this.name = name;
        this.header = header;
        this.elf = elf;
        this.allowance = allowance;
        this.origin = origin;
        this.snapshot = snapshot;
        this.file = file;
    }

    Descriptor file() {
        return requireNonNull(file);
    }

    /** The bytes in a range; empty if the range is not inside the file. */
    ByteBuffer at(long offset, long size) {
        ByteBuffer bytes = read.computeIfAbsent(new Extent(offset, offset + size), _ -> {
            require(toRead(offset, size));
            return elf.bytes(offset, size);
        });
        return bytes.duplicate().order(bytes.order());
    }

    /** The memory that libelf takes for a range. */
    long toRead(long offset, long size) {
        return file != null && isInside(offset, size) ? size : 0;
    }

    boolean isInside(long offset, long size) {
        return offset >= 0
                && size >= 0
                && (origin == null || size <= origin.status().size() - offset);
    }

    void require(long bytes) {
        allowance.take(bytes).ifPresent(why -> {
            throw BinaryException.tooLarge(name, why);
        });
    }

    /** Closes the file, and keeps what has been read of it. */
    void letGo() {
        if (file != null) {
            elf.stopReading();
            file.close();
        }
    }

    @Override
    public void close() {
        elf.close();
        allowance.close();
        Optional.ofNullable(snapshot).ifPresent(FileSnapshot::close);
        Optional.ofNullable(file).ifPresent(Descriptor::close);
    }
}
