package dev.dowse.stage.leaks;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Frame;
import dev.dowse.event.Value;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;

/** The mappings that one process has made, less what it has unmapped of them. */
final class HeldMappings {
    private static final long PAGE = 4096;

    /** By their addresses. */
    final NavigableMap<Long, Held> all = new TreeMap<>();

    /** Takes a syscall that has succeeded. {@code taken} is what it would have given. */
    void accept(String syscall, Value.Struct arguments, long result, long start, Held taken) {
        long address = number(arguments, "addr");
        switch (syscall) {
            case "munmap" -> remove(address, number(arguments, "len"), start);
            case "mremap" -> {
                if (!arguments.get("flags").asText().orElse("").contains("DONTUNMAP")) {
                    remove(address, number(arguments, "old_len"), start);
                }
                add(result, number(arguments, "new_len"), taken);
            }
            default -> add(result, number(arguments, "len"), taken);
        }
    }

    private static long number(Value.Struct arguments, String name) {
        return arguments.get(name).asLong().orElse(0);
    }

    private static long inPages(long bytes) {
        return (bytes + PAGE - 1) & -PAGE;
    }

    /** The loader's mappings are the program itself. */
    private void add(long address, long length, Held taken) {
        remove(address, length, Long.MAX_VALUE);
        List<Frame> frames = taken.stack().frames();
        boolean isLoaders = !frames.isEmpty()
                && (isIn(frames.getFirst(), "ld-linux") || frames.stream().allMatch(frame -> isIn(frame, "ld-musl")));
        if (!isLoaders) {
            all.put(address, taken.withBytes(inPages(length)));
        }
    }

    private static boolean isIn(Frame frame, String module) {
        return frame.module().filter(name -> name.startsWith(module)).isPresent();
    }

    private void remove(long from, long length, long start) {
        long to = from + inPages(length);
        if (to <= from) {
            return;
        }
        for (long address : List.copyOf(all.subMap(Objects.requireNonNullElse(all.floorKey(from), from), to)
                .keySet())) {
            Held mapping = requireNonNull(all.get(address));
            long end = address + mapping.bytes();
            if (end > from && mapping.predates(start)) {
                all.remove(address);
                if (address < from) {
                    all.put(address, mapping.withBytes(from - address));
                }
                if (end > to) {
                    all.put(to, mapping.withBytes(end - to));
                }
            }
        }
    }
}
