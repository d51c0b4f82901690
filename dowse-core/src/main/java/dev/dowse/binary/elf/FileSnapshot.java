package dev.dowse.binary.elf;

import static java.util.Objects.requireNonNull;

import dev.dowse.linux.sys.Image;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.Libelf;
import dev.dowse.linux.sys.PrivateMounts;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The parts of a file that unwinding and naming need, in memory, so that the file can be deleted, overwritten or
 * unmounted. One thread may take it and another open it, once.
 */
public final class FileSnapshot implements AutoCloseable {
    private static final int SHT_NOBITS = 8;

    /** Smaller sections are taken whatever they are. */
    private static final long SMALL = 256 << 10;

    private static final String NEEDED =
            "\\.(symtab|strtab|shstrtab|dynsym|dynstr|gnu\\.version|eh_frame(_hdr)?|gnu_debugdata|(.*\\.)?gopclntab)";

    final String name;
    final ElfHeader header;
    final ElfBytes.Origin origin;
    final MemoryBudget allowance;
    final Image image;

    /** Why the file's DWARF is not in the snapshot, if it is not. */
    final Optional<String> withoutDwarf;

    /**
     * Takes a snapshot, and closes the file. Empty if that would take more than {@code most} bytes, or if the file is
     * no longer the wanted one afterwards.
     *
     * @throws BinaryException if it is no program or library, or takes more than its allowance
     */
    public static Optional<FileSnapshot> take(
            PrivateMounts.Opened opened, String name, long most, Predicate<Path> isWanted) {
        try (ElfFile file = ElfFile.of(ElfBytes.of(opened.file(), opened.realPath(), name))) {
            List<Extent> essential = merged(file, essentialParts(file));
            List<Extent> dwarf = merged(file, DwarfSections.of(file).map(FileSnapshot::placeOf));
            if (sizeOf(essential) + sizeOf(dwarf) > most) {
                return Optional.empty();
            }
            FileSnapshot snapshot = new FileSnapshot(file.bytes(), essential, dwarf);
            if (isWanted.test(file.path())) {
                return Optional.of(snapshot);
            }
            snapshot.close();
            return Optional.empty();
        }
    }

    private FileSnapshot(ElfBytes file, List<Extent> essential, List<Extent> dwarf) {
        name = file.name;
        header = file.header;
        origin = requireNonNull(file.origin);
        allowance = new MemoryBudget(origin.status().stored());
        image = new Image(origin.status().size());
        try {
            allowance.take(sizeOf(essential)).ifPresent(why -> {
                throw BinaryException.tooLarge(name, why);
            });
            withoutDwarf = allowance.take(sizeOf(dwarf));
            Stream.concat(essential.stream(), dwarf.stream().filter(_ -> withoutDwarf.isEmpty()))
                    .forEach(part -> image.fill(file.file(), part.start(), part.end()));
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    private static Stream<Extent> essentialParts(ElfFile file) {
        ElfHeader header = file.bytes().header;
        // Without sections, the unwind table can be anywhere in what is loaded.
        Stream<Extent> contents = file.sections().isEmpty()
                ? file.segments().stream().map(each -> new Extent(each.offset(), each.offset() + each.fileSize()))
                : file.sections().stream()
                        .filter(section -> section.type() != SHT_NOBITS && !DwarfSections.isOne(section))
                        .filter(section -> section.size() <= SMALL
                                || section.isCode()
                                || section.name().matches(NEEDED))
                        .map(FileSnapshot::placeOf);
        return Stream.concat(
                Stream.of(new Extent(0, ElfHeader.SIZE), header.segmentTable(), header.sectionTable()), contents);
    }

    private static Extent placeOf(Libelf.Section section) {
        return new Extent(section.offset(), section.offset() + section.size());
    }

    /** Merges parts in whole pages, since that is the room that they take, and so that neighbours are read together. */
    private static List<Extent> merged(ElfFile file, Stream<Extent> parts) {
        List<Extent> merged = new ArrayList<>();
        parts.filter(part -> file.bytes().isInside(part.start(), part.end() - part.start()))
                .map(part ->
                        new Extent(part.start() & -Libc.PAGE_SIZE, (part.end() + Libc.PAGE_SIZE - 1) & -Libc.PAGE_SIZE))
                .sorted(Comparator.comparingLong(Extent::start))
                .forEach(part -> {
                    Extent first =
                            !merged.isEmpty() && merged.getLast().end() >= part.start() ? merged.removeLast() : part;
                    merged.add(new Extent(first.start(), Math.max(first.end(), part.end())));
                });
        return merged;
    }

    private static long sizeOf(List<Extent> parts) {
        return parts.stream().mapToLong(part -> part.end() - part.start()).sum();
    }

    public long size() {
        return allowance.taken();
    }

    /** Opens the snapshot as a file, which takes it over and belongs to the calling thread. */
    public ElfFile open() {
        return ElfFile.of(ElfBytes.of(this));
    }

    @Override
    public void close() {
        image.close();
        allowance.close();
    }
}
