package dev.dowse.capture.sources.uprobes;

import dev.dowse.arch.Architecture;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** A range of a probed file's code. It knows a copy of itself by the bytes around a breakpoint. */
final class OriginalCode {
    private static final byte BREAKPOINT = Architecture.HOST.breakpoint();

    /**
     * How many bytes on one side of a breakpoint show that it is in a copy. The copy may end or begin on the other
     * side.
     */
    private static final int COMPARED = 32;

    private static final int SURROUNDINGS = 256;
    private static final int LEAST_TELLING = 16;
    private static final int READ_AT_ONCE = 1 << 18;

    /** A byte to write, and where. */
    record Patch(long position, byte original) {}

    private final byte[] code;

    /** The offset of the sample: the bytes that a search for copies looks for. */
    private final int sample;

    private OriginalCode(byte[] code, int sample) {
        this.code = code;
        this.sample = sample;
    }

    /** @param breakpoints offsets in the file */
    static OriginalCode of(Path path, long offset, long size, List<Long> breakpoints) throws IOException {
        try (RandomAccessFile file = new RandomAccessFile(path.toFile(), "r")) {
            byte[] code = new byte[Math.clamp(Math.min(size, file.length() - offset), 0, Integer.MAX_VALUE)];
            file.seek(offset);
            file.readFully(code);
            long first =
                    breakpoints.stream().filter(at -> at >= offset).findFirst().orElse(offset);
            return new OriginalCode(code, Math.clamp(first - offset, 0, Math.max(code.length - COMPARED, 0)));
        }
    }

    /**
     * The patches that take all breakpoints out of a copy that starts at a position; empty if there is none. Other
     * tracers' breakpoints go too, since the first tracer to finish lets the process go on.
     */
    Optional<List<Patch>> patchesAt(FileChannel content, long start) {
        if (!isLike(read(content, start + sample, COMPARED), 0, sample)) {
            return Optional.empty();
        }
        List<Patch> patches = new ArrayList<>();
        for (int from = 0; from < code.length; from += READ_AT_ONCE) {
            int origin = Math.max(from - COMPARED, 0);
            byte[] copy = read(content, start + origin, READ_AT_ONCE + 2 * COMPARED);
            for (int at = from; at < Math.min(code.length, from + READ_AT_ONCE); at++) {
                int in = at - origin;
                if (copy[in] == BREAKPOINT
                        && code[at] != BREAKPOINT
                        && (isLike(copy, in, at) || isLike(copy, in + 1 - COMPARED, at + 1 - COMPARED))) {
                    patches.add(new Patch(start + at, code[at]));
                }
            }
        }
        return Optional.of(patches);
    }

    /** Like {@link #patchesAt}, for every copy between two positions. */
    Optional<List<Patch>> patchesWithin(FileChannel content, long start, long end) {
        List<List<Patch>> copies = new ArrayList<>();
        for (long from = start; from < end; from += READ_AT_ONCE) {
            int count = (int) Math.min(READ_AT_ONCE, end - from);
            byte[] part = read(content, from, count + COMPARED);
            for (int in = 0; in < count; in++) {
                if (isLike(part, in, sample) && isTelling(content, from + in)) {
                    patchesAt(content, from + in - sample).ifPresent(copies::add);
                }
            }
        }
        return copies.isEmpty()
                ? Optional.empty()
                : Optional.of(copies.stream().flatMap(List::stream).toList());
    }

    private boolean isLike(byte[] copy, int in, int at) {
        if (in < 0 || at < 0 || at + COMPARED > code.length) {
            return false;
        }
        int breakpoints = 0;
        for (int i = 0; i < COMPARED; i++) {
            if (copy[in + i] != code[at + i] && (copy[in + i] != BREAKPOINT || ++breakpoints > COMPARED / 4)) {
                return false;
            }
        }
        return true;
    }

    /**
     * Whether what is like the sample at a position is more than padding, which a program's data could have by chance.
     */
    private boolean isTelling(FileChannel content, long position) {
        int before = (int) Math.min(Math.min(sample, position), SURROUNDINGS);
        byte[] copy = read(content, position - before, before + Math.min(code.length - sample, SURROUNDINGS));
        int telling = 0;
        for (int step : new int[] {1, -1}) {
            for (int in = before + Math.min(step, 0); in >= 0 && in < copy.length; in += step) {
                if (copy[in] != BREAKPOINT && copy[in] != code[sample - before + in]) {
                    break;
                }
                telling += copy[in] != BREAKPOINT && copy[in] != 0 ? 1 : 0;
            }
        }
        return telling >= LEAST_TELLING;
    }

    /** Reads bytes at a position. Those that cannot be read are zero. */
    private static byte[] read(FileChannel content, long position, int size) {
        ByteBuffer bytes = ByteBuffer.allocate(size);
        try {
            if (position >= 0) {
                content.read(bytes, position);
            }
        } catch (IOException e) {
            // Nothing is mapped there.
        }
        return bytes.array();
    }
}
