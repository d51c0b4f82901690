package dev.dowse.decode.syscall;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.stream.ValueSink;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Names for the values of an argument: an enumeration, flags, or fields of both kinds in one number.
 *
 * <p>Each name stands for a value under a mask. A name is shown if its bits match and no earlier name has used them.
 */
final class Constants implements Scalar {
    private static final Map<String, String> ROWS = TableFiles.byFirstWord("constants.txt");
    private static final Map<String, Constants> SETS = new HashMap<>();

    private record Entry(String name, long value, long mask) {}

    private final String row;
    private volatile Entry @Nullable [] entries;

    private Constants(String row) {
        this.row = row;
    }

    static synchronized @Nullable Constants find(String name) {
        String row = ROWS.get(name);
        return row == null ? null : SETS.computeIfAbsent(name, key -> new Constants(row));
    }

    static Constants named(String name) {
        return requireNonNull(find(name), name);
    }

    static Optional<Long> inAnySet(String name) {
        return ROWS.entrySet().stream()
                .filter(set -> set.getValue().contains(" " + name + "="))
                .findFirst()
                .map(set -> named(set.getKey()).valueOf(name));
    }

    /** The set's entries, parsed on first use, since most sets are never shown in a trace. */
    private Entry[] entries() {
        Entry[] parsed = entries;
        if (parsed == null) {
            List<Entry> list = new ArrayList<>();
            long mask = 0;
            for (String word : TableFiles.words(row.substring(2))) {
                int equals = word.indexOf('=');
                if (equals < 0) {
                    mask = word.equals("|") ? 0 : Long.parseUnsignedLong(word, 1, word.length(), 16);
                } else {
                    long value = Long.parseUnsignedLong(word, equals + 1, word.length(), 16);
                    list.add(new Entry(word.substring(0, equals), value, mask == 0 ? value : mask));
                }
            }
            entries = parsed = list.toArray(new Entry[0]);
        }
        return parsed;
    }

    @Override
    public int size() {
        return row.charAt(0) - '0';
    }

    long valueOf(String name) {
        for (Entry entry : entries()) {
            if (entry.name().equals(name)) {
                return entry.value();
            }
        }
        throw new IllegalArgumentException("no constant " + name);
    }

    /** The name of an enumeration's value; null if it has none. */
    @Nullable
    String nameOf(long value) {
        for (Entry entry : entries()) {
            if (entry.value() == value) {
                return entry.name();
            }
        }
        return null;
    }

    @Override
    public void write(long raw, Invocation call, ValueSink out) {
        long value = size() == Long.BYTES ? raw : raw & 0xffffffffL;
        StringBuilder text = call.text();
        long used = 0;
        boolean hasFlags = false;
        for (Entry entry : entries()) {
            hasFlags |= (int) entry.mask() != -1;
            if ((value & entry.mask()) == entry.value() && (used & entry.mask()) == 0) {
                text.append(text.isEmpty() ? "" : "|").append(entry.name());
                used |= entry.mask();
            }
        }
        long rest = value & ~used;
        if (text.isEmpty() && !hasFlags) {
            if ((int) value < 0 && (int) value > -(1 << 16)) {
                out.signed((int) value);
            } else {
                out.register(value);
            }
            return;
        }
        if (rest != 0) {
            text.append(text.isEmpty() ? "0x" : "|0x").append(Long.toHexString(rest));
        }
        out.symbol(text.isEmpty() ? "0" : text);
    }
}
