package dev.dowse.decode.stack;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Optional;
import java.util.stream.LongStream;

/** /proc/kallsyms, kept as its own text with an index: it has some 150,000 lines, of which a trace needs few. */
final class KernelSymbols {
    /** How the address of code starts: all kernel code is in the top 2 GB. */
    private static final byte[] CODE = "ffffffff".getBytes(US_ASCII);

    private static final int TYPE = 17;
    private static final int NAME = 19;
    private static final long LOW_BITS = Integer.MAX_VALUE;

    record Symbol(String name, long start) {}

    private final byte[] text;

    /** For each symbol, sorted: the low bits of its address in the high half, and its line's offset in the low half. */
    private final long[] index;

    KernelSymbols() {
        text = read();
        LongStream.Builder lines = LongStream.builder();
        for (int at = 0; at + NAME < text.length; at = end(at, '\n') + 1) {
            if (Arrays.equals(text, at, at + CODE.length, CODE, 0, CODE.length)) {
                long low = 0;
                for (int digit = at + CODE.length; digit < at + TYPE - 1; digit++) {
                    low = low << 4 | Character.digit(text[digit], 16);
                }
                lines.add((low & LOW_BITS) << Integer.SIZE | at);
            }
        }
        index = lines.build().sorted().toArray();
    }

    private static byte[] read() {
        try {
            return Files.readAllBytes(Path.of("/proc/kallsyms"));
        } catch (IOException e) {
            return new byte[0];
        }
    }

    private int end(int from, char other) {
        int at = from;
        while (at < text.length && text[at] != '\n' && text[at] != other) {
            at++;
        }
        return at;
    }

    /** Whether there are no symbols, which is also the case if the addresses are hidden. */
    boolean isEmpty() {
        return index.length == 0;
    }

    /**
     * The function that covers an address. A symbol that is not code ends the function before it. Of several names for
     * one address, the first counts.
     */
    Optional<Symbol> at(long address) {
        int last = -Arrays.binarySearch(index, (address & LOW_BITS) << Integer.SIZE | 0xffffffffL) - 2;
        Symbol found = null;
        for (int i = last;
                (address | LOW_BITS) == -1 && i >= 0 && index[i] >> Integer.SIZE == index[last] >> Integer.SIZE;
                i--) {
            int line = (int) index[i];
            String name = new String(text, line + NAME, end(line + NAME, '\t') - line - NAME, US_ASCII);
            if ("tTwW".indexOf(text[line + TYPE]) >= 0 && !name.equals("_etext")) {
                found = new Symbol(name, ~LOW_BITS | index[i] >> Integer.SIZE);
            }
        }
        return Optional.ofNullable(found);
    }
}
