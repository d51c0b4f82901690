package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.binary.elf.BinaryException;
import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Exports;
import dev.dowse.binary.elf.FunctionSymbol;
import dev.dowse.decode.syscall.Signature;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.request.EventSpec;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The probes and the syscalls by which memory and descriptors are taken and given back. */
public final class LeakEvents {
    /** The names under which programs link jemalloc beside the C library's allocator. */
    private static final List<String> PREFIXES = List.of("", "je_", "_rjem_");

    /** The mangled starts of operator new and delete. The C++ library's call malloc, but an allocator can have its own. */
    private static final List<String> NEW = List.of("_Znwm", "_Znam");

    private static final List<String> DELETE = List.of("_ZdlPv", "_ZdaPv");

    /** By {@code block_role}: the name of a probe's first value, which says what its function does. */
    private static final List<String> FIRST_VALUES = List.of("", "@size", "@cleared size", "@new size", "@old");

    static final String OLD = FIRST_VALUES.get(Abi.BLOCK_GIVE);

    /** A function, with the expressions of its block's size and address. */
    private record Use(int role, String size, String address) {
        static final Use GIVES = new Use(Abi.BLOCK_GIVE, "", "");

        static Use takes(String size) {
            return new Use(Abi.BLOCK_TAKE, size, "(uint64)ret");
        }

        static Use moves(String size) {
            return new Use(Abi.BLOCK_MOVE, size, "(uint64)ret");
        }

        EventSpec.Probe probe(String object, String function) {
            boolean gives = role == Abi.BLOCK_GIVE;
            List<EventSpec.Probe.Argument> values = new ArrayList<>();
            if (!gives) {
                values.add(new EventSpec.Probe.Argument(FIRST_VALUES.get(role), size));
            }
            values.add(new EventSpec.Probe.Argument(OLD, "arg0"));
            if (!gives) {
                values.add(new EventSpec.Probe.Argument("@address", address));
            }
            return new EventSpec.Probe(
                    gives ? EventSpec.Probe.Kind.UPROBE : EventSpec.Probe.Kind.CALL,
                    object,
                    function,
                    values,
                    false,
                    Optional.empty());
        }
    }

    private static final SequencedMap<String, Use> FUNCTIONS = new LinkedHashMap<>();

    static {
        Stream.of("malloc", "valloc", "pvalloc", "mallocx").forEach(name -> FUNCTIONS.put(name, Use.takes("arg0")));
        Stream.of("memalign", "aligned_alloc").forEach(name -> FUNCTIONS.put(name, Use.takes("arg1")));
        Stream.of("realloc", "rallocx").forEach(name -> FUNCTIONS.put(name, Use.moves("arg1")));
        Stream.of("free", "dallocx", "sdallocx", "free_sized", "free_aligned_sized")
                .forEach(name -> FUNCTIONS.put(name, Use.GIVES));
        FUNCTIONS.put("calloc", new Use(Abi.BLOCK_CLEAR, "arg0 * arg1", "(uint64)ret"));
        FUNCTIONS.put("posix_memalign", new Use(Abi.BLOCK_TAKE, "arg2", "(int)ret == 0 ? *(uint64 *)arg0 : 0"));
    }

    /** A mapping without access is only a reservation, and one at a fixed address is a part of an earlier one. */
    private static final String OTHER_SYSCALLS =
            "mmap if prot != 0 && !(flags & MAP_FIXED), munmap, mremap, close, close_range, connect,"
                    + " recvmmsg, recvmsg if *(unsigned long *)(arg1 + 40) != 0,"
                    + " clone if arg0 & CLONE_PIDFD, clone3 if *(unsigned long *)arg0 & CLONE_PIDFD";

    private LeakEvents() {}

    /** What one of these probes' functions does, as a {@code block_role}; 0 for any other probe. */
    public static int roleOf(Probe probe) {
        return probe.evaluation().values().stream()
                .findFirst()
                .map(first -> Math.max(
                        Abi.BLOCK_NONE, FIRST_VALUES.indexOf(first.name().text())))
                .orElse(Abi.BLOCK_NONE);
    }

    /** What one of these syscalls does, as a {@code pairing}. The 32-bit ones with other layouts have none. */
    public static int pairingOf(SyscallTable.Entry syscall) {
        boolean isNative = syscall.id() < Abi.COMPAT_BASE;
        return switch (syscall.name()) {
            case "mmap" -> isNative ? Abi.PAIRING_MAP : Abi.PAIRING_NONE;
            case "munmap" -> Abi.PAIRING_UNMAP;
            case "mremap" -> Abi.PAIRING_REMAP;
            case "dup", "dup2", "dup3", "signalfd", "signalfd4" -> Abi.PAIRING_DUPLICATE;
            case "pipe", "pipe2", "socketpair" -> Abi.PAIRING_OPEN_TWO;
            case "clone" -> Abi.PAIRING_CLONE;
            case "clone3" -> Abi.PAIRING_CLONE3;
            case "recvmsg" -> isNative ? Abi.PAIRING_RECEIVE : Abi.PAIRING_NONE;
            case "recvmmsg" -> isNative ? Abi.PAIRING_RECEIVE_MANY : Abi.PAIRING_NONE;
            case "connect" -> Abi.PAIRING_CONNECT;
            case "close" -> Abi.PAIRING_CLOSE;
            case "close_range" -> Abi.PAIRING_CLOSE_RANGE;
            default -> Abi.PAIRING_OPEN;
        };
    }

    /** Adds the probes of each file that has an allocator. False if none has. */
    static boolean addProbesTo(ProbePlanner planner) {
        boolean hasAny = false;
        for (ObjectFinder.Found file : planner.subjects.startingFiles()) {
            for (EventSpec.Probe probe : probesOf(file)) {
                planner.add(probe);
                hasAny = true;
            }
        }
        return hasAny;
    }

    private static List<EventSpec.Probe> probesOf(ObjectFinder.Found file) {
        List<EventSpec.Probe> probes = new ArrayList<>();
        try (ElfFile elf = ElfFile.open(file.path(), file.name())) {
            // A library's own symbols are many, and nobody else can call what it does not export.
            if (file.name().contains(".so")
                    && PREFIXES.stream().noneMatch(prefix -> new Exports(elf).has(prefix + "malloc"))) {
                return probes;
            }
            Set<String> defined = Stream.concat(
                            Stream.of("alloc", "free", "memalign"), Stream.concat(NEW.stream(), DELETE.stream()))
                    .flatMap(word -> elf.functions().holding(word).stream())
                    .map(FunctionSymbol::name)
                    .collect(Collectors.toCollection(TreeSet::new));
            for (String prefix : PREFIXES.stream()
                    .filter(each -> defined.contains(each + "malloc"))
                    .toList()) {
                FUNCTIONS.forEach((name, use) -> {
                    if (defined.contains(prefix + name)) {
                        probes.add(use.probe(file.name(), prefix + name));
                    }
                });
            }
            for (String name : probes.isEmpty() ? Set.<String>of() : defined) {
                boolean takes = NEW.stream().anyMatch(name::startsWith);
                // The placement forms take no memory, and a cold part is no function.
                if ((takes || DELETE.stream().anyMatch(name::startsWith)) && !name.matches(".*(mPv|PvS_|\\..*)")) {
                    probes.add((takes ? Use.takes("arg0") : Use.GIVES).probe(file.name(), name));
                }
            }
        } catch (BinaryException e) {
            // A process can map code from a file that is no ELF file.
        }
        return probes;
    }

    /** Those that map, unmap and close, and all that can give a new descriptor. */
    static List<EventSpec> syscalls() {
        SyscallTable table = SyscallTable.get();
        List<EventSpec> events = new ArrayList<>(EventSpec.parse(OTHER_SYSCALLS));
        for (SyscallTable.Entry entry : table.entries().stream()
                .filter(each -> each.id() < Abi.COMPAT_BASE)
                .toList()) {
            Signature signature = table.signature(entry.id());
            Optional<String> commands = signature.whenGivesDescriptor().filter(_ -> !signature.givesDescriptor());
            if (signature.givesDescriptor() || commands.isPresent()) {
                events.add(new EventSpec.Syscalls(entry.name(), false, commands));
            }
        }
        return events;
    }
}
