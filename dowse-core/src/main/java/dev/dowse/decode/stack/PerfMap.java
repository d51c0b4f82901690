package dev.dowse.decode.stack;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The lines of a perf map, each an address, a size and a name. Other lines are passed over. */
final class PerfMap {
    private static final int LONGEST_LINE = 1 << 16;
    private static final int MOST_SYMBOLS = 1 << 20;
    private static final Pattern LINE = Pattern.compile("(?:0x)?(\\p{XDigit}{1,16}) +(?:0x)?(\\p{XDigit}{1,16}) +(.+)");

    /** How much of the file's end is compared, to tell one that has grown from one that has been written anew. */
    private static final int TAIL = 1 << 16;

    private static final int MOST_GENERATIONS = 8;

    record Symbol(long start, long end, String name) {}

    /** When a reading's new lines were written: after the reading before it, and by the file's time. */
    record Window(long after, long by) {}

    /** A line of the map, and the earlier lines that it has taken the place of. */
    private record Entry(Symbol symbol, Window written, List<Entry> replaced, int generation) {
        boolean holds(long address) {
            return address >= symbol.start() && address < symbol.end();
        }
    }

    private final NavigableMap<Long, Entry> entries = new TreeMap<>();
    private long bytesRead;
    private byte[] tail = new byte[0];
    private long settled = Long.MIN_VALUE;

    long bytesRead() {
        return bytesRead;
    }

    /** The time from which what has been read gives one answer for each address. */
    long settled() {
        return settled;
    }

    /**
     * The symbol that was at an address at a time. The lines have no times, so where that may be one of several, all
     * are named.
     */
    Optional<Symbol> find(long address, long time) {
        List<Symbol> found = new ArrayList<>();
        Entry entry = latest(address);
        while (entry != null) {
            Entry earlier = entry.replaced().stream()
                    .filter(old -> old.holds(address))
                    .findFirst()
                    .orElse(null);
            // Code can run before its line is written, so the first line for an address holds from the start.
            if (time > entry.written().after() || entry.generation() == 0) {
                found.addFirst(entry.symbol());
            }
            entry = time < entry.written().by() ? earlier : null;
        }
        return found.stream()
                .findFirst()
                .map(first -> new Symbol(
                        first.start(),
                        first.end(),
                        found.stream().map(Symbol::name).distinct().collect(Collectors.joining(" or "))));
    }

    private @Nullable Entry latest(long address) {
        Map.Entry<Long, Entry> floor = entries.floorEntry(address);
        return floor != null && floor.getValue().holds(address) ? floor.getValue() : null;
    }

    /** Takes the lines that are new, or all if the file has been written anew. */
    void read(FileChannel file, long size, Window written) throws IOException {
        if (!Arrays.equals(tail, tailOf(file))) {
            bytesRead = 0;
        }
        read(Channels.newInputStream(file.position(bytesRead)), size, written);
        tail = tailOf(file);
    }

    private byte[] tailOf(FileChannel file) throws IOException {
        int length = (int) Math.min(bytesRead, TAIL);
        return Channels.newInputStream(file.position(bytesRead - length)).readNBytes(length);
    }

    /** Reads on from where the last reading stopped, up to the last whole line in a file of this size. */
    void read(InputStream in, long size, Window written) throws IOException {
        byte[] block = new byte[LONGEST_LINE];
        int filled = 0;
        for (int count;
                (count = in.read(block, filled, (int) Math.min(block.length, size - bytesRead) - filled)) > 0; ) {
            filled += count;
            int whole = filled;
            while (whole > 0 && block[whole - 1] != '\n') {
                whole--;
            }
            new String(block, 0, whole, UTF_8).lines().forEach(line -> add(line, written));
            int used = whole == 0 && filled == block.length ? filled : whole;
            System.arraycopy(block, used, block, 0, filled - used);
            filled -= used;
            bytesRead += used;
        }
    }

    /** Adds a line. A later line takes the place of those that it overlaps. */
    private void add(String line, Window written) {
        Matcher parts = LINE.matcher(line);
        if (!parts.matches()) {
            return;
        }
        long start = Long.parseUnsignedLong(parts.group(1), 16);
        Symbol symbol =
                new Symbol(start, start + Math.max(1, Long.parseUnsignedLong(parts.group(2), 16)), parts.group(3));
        Entry first = latest(start);
        if (symbol.end() <= start
                || entries.size() >= MOST_SYMBOLS
                || (first != null && first.symbol().equals(symbol))) {
            return;
        }
        Map<Long, Entry> overlapped =
                entries.subMap(first == null ? start : first.symbol().start(), symbol.end());
        List<Entry> replaced = List.copyOf(overlapped.values());
        overlapped.clear();
        int generation =
                replaced.stream().mapToInt(old -> old.generation() + 1).max().orElse(0);
        entries.put(
                start,
                generation > MOST_GENERATIONS
                        ? new Entry(
                                symbol,
                                written,
                                List.of(new Entry(
                                        new Symbol(start, symbol.end(), "earlier code"), written, List.of(), 0)),
                                1)
                        : new Entry(symbol, written, replaced, generation));
        settled = replaced.isEmpty() ? settled : written.by();
    }
}
