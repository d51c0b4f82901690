package dev.dowse.stack;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The lines of a perf map, each an address, a size and a name. Other lines are passed over. */
final class PerfMap {
    private static final int LONGEST_LINE = 1 << 16;
    private static final int MOST_SYMBOLS = 1 << 20;
    private static final Pattern LINE = Pattern.compile("(?:0x)?(\\p{XDigit}{1,16}) +(?:0x)?(\\p{XDigit}{1,16}) +(.+)");

    record Symbol(long start, long end, String name) {}

    private final NavigableMap<Long, Symbol> symbols = new TreeMap<>();
    private long bytesRead;

    long bytesRead() {
        return bytesRead;
    }

    Optional<Symbol> find(long address) {
        return Optional.ofNullable(symbols.floorEntry(address))
                .map(Map.Entry::getValue)
                .filter(symbol -> address < symbol.end());
    }

    /** Goes on from {@link #bytesRead}, up to the last whole line in a file of this size. */
    void read(InputStream in, long size) throws IOException {
        byte[] block = new byte[LONGEST_LINE];
        int filled = 0;
        for (int count;
                (count = in.read(block, filled, (int) Math.min(block.length, size - bytesRead) - filled)) > 0; ) {
            filled += count;
            int whole = filled;
            while (whole > 0 && block[whole - 1] != '\n') {
                whole--;
            }
            new String(block, 0, whole, UTF_8).lines().forEach(this::add);
            int used = whole == 0 && filled == block.length ? filled : whole;
            System.arraycopy(block, used, block, 0, filled - used);
            filled -= used;
            bytesRead += used;
        }
    }

    /** A later line takes the place of those that it overlaps. */
    private void add(String line) {
        Matcher parts = LINE.matcher(line);
        if (parts.matches()) {
            long start = Long.parseUnsignedLong(parts.group(1), 16);
            long end = start + Math.max(1, Long.parseUnsignedLong(parts.group(2), 16));
            find(start).ifPresent(old -> symbols.remove(old.start()));
            if (end > start && symbols.size() < MOST_SYMBOLS) {
                symbols.subMap(start, end).clear();
                symbols.put(start, new Symbol(start, end, parts.group(3)));
            }
        }
    }
}
