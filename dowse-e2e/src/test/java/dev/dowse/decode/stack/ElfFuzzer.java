package dev.dowse.decode.stack;

import dev.dowse.Catalog;
import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.DebugSearch;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Exports;
import dev.dowse.binary.elf.FileSnapshot;
import dev.dowse.binary.elf.ObjectFile;
import dev.dowse.e2e.fuzz.Fuzzer;
import dev.dowse.e2e.fuzz.Plans;
import dev.dowse.e2e.support.EndToEnd;
import dev.dowse.linux.sys.PrivateMounts;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A program with its DWARF, which is listed, probed, unwound and named. This reaches libelf and libdw. */
public final class ElfFuzzer implements Fuzzer {
    @Override
    public List<byte[]> seeds() throws IOException {
        List<byte[]> seeds = new ArrayList<>();
        for (String variant : List.of("gcc-O2-dwarf5", "gcc-O2-dwarf4", "clang-O2-dwarf5", "compressed", "mini")) {
            seeds.add(Files.readAllBytes(Path.of(EndToEnd.places(variant))));
        }
        for (String other : List.of("markers", "stacks/debug-frame/prog", "symbols-user")) {
            seeds.add(Files.readAllBytes(Path.of(EndToEnd.fixture(other))));
        }
        return seeds;
    }

    @Override
    public boolean hasOffsets() {
        return true;
    }

    @Override
    public boolean accepts(byte[] input) throws IOException {
        Path file = Files.write(Path.of("prog"), input).toAbsolutePath();
        Catalog catalog = Catalog.ofHost().withNotices(_ -> {});
        for (String pattern : List.of(file.toString(), "usdt:" + file, file + ":lines.c", file + ":values.c")) {
            try {
                List<Catalog.Entry> entries = catalog.list(pattern);
                for (int i = 0; i < entries.size(); i += 1 + entries.size() / 3) {
                    Catalog.Entry entry = entries.get(i);
                    String values = entry.variables().isEmpty() ? "" : "(" + String.join(",", entry.variables()) + ")";
                    Plans.accepts(entry.event() + values, "/bin/true");
                }
            } catch (RequestException e) {
                // It has none of that kind.
            }
        }
        nameFrames(file, input.length);
        return Plans.accepts("call:" + file + ":*", "/bin/true");
    }

    private static void nameFrames(Path path, int size) {
        ElfFile elf;
        try {
            elf = FileSnapshot.take(
                            PrivateMounts.tryToOpen(path, Path.of("/proc/self")).orElseThrow(),
                            "prog",
                            Long.MAX_VALUE,
                            _ -> true)
                    .orElseThrow()
                    .open();
        } catch (BinaryException e) {
            return;
        }
        new Exports(elf).find("main");
        elf.largestUnwindGap().ifPresent(gap -> elf.copyOf(gap.start(), Long.BYTES));
        DebugSearch search = new DebugSearch(List.of(""), List.of(), false);
        try (CodeFile file = new CodeFile(ObjectFile.openLazily(elf, search), _ -> {})) {
            for (int offset = 0; offset < size; offset += 13) {
                boolean afterCall = offset % 2 == 0;
                file.addressOf(offset)
                        .ifPresent(address -> file.at(address, afterCall).frames());
            }
        }
    }
}
