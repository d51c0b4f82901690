package dev.dowse.bench;

import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.BpfProgram;
import dev.dowse.linux.sys.Libc;
import dev.dowse.linux.sys.Memory;
import dev.dowse.linux.sys.Uprobe;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/**
 * Runs a loop under floor.bpf.c, and prints how many of its writes that saw. Arguments: the object; empty, summary or
 * record for the syscall hooks, or else entry, exit or trampoline for probes on the loop's function; the command.
 */
public final class Floor {
    private static final Set<String> HOOKS = Set.of("empty", "summary", "record");
    private static final int RING = 64 << 20;

    private Floor() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        String kind = args[1];
        Process loop = new ProcessBuilder(Stream.concat(
                                Stream.of("sh", "-c", "read _; exec \"$@\"", "sh"),
                                Stream.of(args).skip(2))
                        .toList())
                .start();
        try (BpfObject object = new BpfObject(Files.readAllBytes(Path.of(args[0])), Optional.empty());
                Libc.Mappings mappings = new Libc.Mappings()) {
            object.initialise(".rodata.target", Memory.ofInt((int) loop.pid()));
            object.resize("ring", RING);
            if (HOOKS.contains(kind)) {
                hook(object, kind);
            } else {
                probe(object, kind, Path.of(args[2]), args[3], (int) loop.pid());
            }
            int ring = object.map("ring").descriptor();
            ByteBuffer reader = mappings.map(ring, 0, Libc.PAGE_SIZE, true);
            ByteBuffer writers = mappings.map(ring, Libc.PAGE_SIZE, Libc.PAGE_SIZE, false);
            loop.getOutputStream().close();
            while (!loop.waitFor(20, TimeUnit.MILLISECONDS)) {
                reader.putLong(0, writers.getLong(0));
            }
            System.out.println(mappings.map(object.map(".data.writes").descriptor(), 0, Long.BYTES, false)
                    .getLong(0));
        }
        System.exit(loop.exitValue());
    }

    /** The links end with the process. */
    private static void hook(BpfObject object, String kind) {
        List<String> programs = List.of(kind + "_exit", kind + "_entry");
        programs.forEach(object::enable);
        object.load();
        programs.forEach(program -> object.program(program).attach());
    }

    /** The entry is always probed. A function of loops.c has one exit, its last byte. */
    private static void probe(BpfObject object, String kind, Path file, String name, int pid) {
        object.enableForUprobeLinks("empty_probe");
        object.load();
        BpfProgram program = object.program("empty_probe");
        try (ElfFile elf = ElfFile.open(file, file.toString())) {
            FunctionSymbol function = elf.functions().all().stream()
                    .filter(symbol -> symbol.name().equals(name))
                    .findFirst()
                    .orElseThrow();
            long entry = elf.codeOffset(function.address()).orElseThrow();
            program.attachUprobes(file, List.of(new Uprobe(entry, 0, 0)), false, pid);
            if (!kind.equals("entry")) {
                long offset = kind.equals("exit") ? entry + function.size() - 1 : entry;
                program.attachUprobes(file, List.of(new Uprobe(offset, 0, 0)), kind.equals("trampoline"), pid);
            }
        }
    }
}
