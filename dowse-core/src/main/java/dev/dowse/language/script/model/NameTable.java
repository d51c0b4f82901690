package dev.dowse.language.script.model;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.linux.sys.Errno;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** The numbers that a script can ask the names of. */
public enum NameTable {
    ERRORS("Unknown error"),
    SYSCALLS("Unknown syscall"),
    SIGNALS("N/A");

    private static final int LAST_ERROR = 133;
    private static final Map<NameTable, NavigableMap<Long, String>> READ = new ConcurrentHashMap<>();

    /** The name of any other number. */
    public final String unknown;

    NameTable(String unknown) {
        this.unknown = unknown;
    }

    public NavigableMap<Long, String> names() {
        return READ.computeIfAbsent(this, NameTable::read);
    }

    private NavigableMap<Long, String> read() {
        NavigableMap<Long, String> names = new TreeMap<>();
        switch (this) {
            case ERRORS -> IntStream.rangeClosed(0, LAST_ERROR).forEach(n -> names.put((long) n, Errno.describe(n)));
            case SIGNALS ->
                IntStream.rangeClosed(1, Long.SIZE).forEach(n -> names.put((long) n, Errno.describeSignal(n)));
            case SYSCALLS ->
                SyscallTable.get().entries().stream()
                        .filter(entry -> entry.id() < Abi.COMPAT_BASE)
                        .forEach(entry -> names.put((long) entry.id(), entry.name()));
        }
        names.values().removeIf(name -> name.startsWith("Unknown"));
        return names;
    }

    public String nameOf(long number) {
        return names().getOrDefault(number, unknown);
    }

    /** The kind of string that holds any of the names. */
    public ValueKind.Text asText() {
        return new ValueKind.Text(
                names().values().stream().mapToInt(String::length).reduce(unknown.length(), Math::max), false, true);
    }
}
