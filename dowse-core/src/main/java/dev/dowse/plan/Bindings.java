package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.FileId;
import dev.dowse.plan.ProbeSubjects.Subject;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Which process gets the breakpoints of which file, and when. */
final class Bindings {
    private record Binding(FileId file, int pid) {}

    private final boolean fileWide;
    private final Map<FileId, FileProbes> files;
    private final Consumer<String> notices;
    private final Map<Binding, ObjectFinder.Found> all = new LinkedHashMap<>();
    private final Set<Binding> probed = new HashSet<>();
    private final Set<Binding> loaded = new HashSet<>();
    private final Map<Binding, List<PauseSite>> pauses = new HashMap<>();

    /** {@code files} are the planner's, as it comes to them. */
    Bindings(boolean fileWide, Map<FileId, FileProbes> files, Consumer<String> notices) {
        this.fileWide = fileWide;
        this.files = files;
        this.notices = notices;
    }

    void add(Subject subject, FileId file, ObjectFinder.Found found) {
        Binding binding = new Binding(file, fileWide ? ProbedFile.EVERYONE : subject.pid());
        all.putIfAbsent(binding, found);
        probed.add(binding);
        if (found.inUse() && subject.finder().isRunning()) {
            loaded.add(binding);
        }
    }

    /** Whether a process has a probed file as tracing begins. */
    boolean startsWith(Subject subject, FileId file) {
        ObjectFinder.Found found = all.get(new Binding(file, subject.pid()));
        return found != null && !subject.finder().startsWithout(found);
    }

    /** Adds the places in a process's C library at which its threads wait for their probes to be bound again. */
    void addPauses(Subject subject) {
        for (ObjectFinder.Found file : subject.finder().cLibrary()) {
            try (ElfFile elf = ElfFile.open(file.path(), file.name())) {
                Binding binding = new Binding(elf.id(), subject.pid());
                FileProbes known = files.get(binding.file());
                pauses.put(binding, PauseSite.inCLibrary(known == null ? elf : known.elf()));
                all.putIfAbsent(binding, file);
            } catch (BinaryException e) {
                // Without pauses the probes still work, and any gap is reported.
            }
        }
    }

    /** Each binding with its file's sites. Those that have to wait for the file to be loaded come apart. */
    List<ProbedFile> withSites(Map<FileId, List<Site>> byFile) {
        List<ProbedFile> made = new ArrayList<>();
        all.forEach((binding, found) -> {
            List<Site> own = probed.contains(binding) ? byFile.getOrDefault(binding.file(), List.of()) : List.of();
            Optional<Long> initialiser =
                    own.stream().anyMatch(Site::waitsForLoad) ? initialiser(binding) : Optional.empty();
            Map<Boolean, List<Site>> waiting = own.stream()
                    .collect(Collectors.partitioningBy(site -> initialiser.isPresent() && site.waitsForLoad()));
            made.add(new ProbedFile(
                    found.path(),
                    found.name(),
                    binding.file(),
                    binding.pid(),
                    requireNonNull(waiting.get(false)),
                    pauses.getOrDefault(binding, List.of()),
                    Optional.empty()));
            if (initialiser.isPresent()) {
                made.add(new ProbedFile(
                        found.path(),
                        found.name(),
                        binding.file(),
                        binding.pid(),
                        requireNonNull(waiting.get(true)),
                        List.of(),
                        initialiser));
            }
        });
        return List.copyOf(made);
    }

    /** The offset of the file's initialiser; empty if the file is loaded already, or its loading cannot be awaited. */
    private Optional<Long> initialiser(Binding binding) {
        FileProbes file = requireNonNull(files.get(binding.file()));
        if (loaded.contains(binding) && !fileWide) {
            return Optional.empty();
        }
        Optional<Long> offset = file.elf().initialiser().filter(found -> !fileWide);
        if (offset.isEmpty()) {
            notices.accept(
                    "the kernel does not raise the semaphores of " + file.elf().name()
                            + " in processes that load it from now on, so those markers can stay off there; attach with "
                            + Setting.PROCESS);
        }
        return offset;
    }
}
