import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** Loops stacks|busy COUNT FILE: does a thing COUNT times, as loops.c does, and writes to FILE how long that took. */
public final class Loops {
    private static final byte[] HELLO = {'h', 'e', 'l', 'l', 'o'};

    private Loops() {}

    /** Writes 100,000 times a second from under 20 frames, and gives the time that the writes took. */
    private static long descend(int levels, FileOutputStream out, long count) throws IOException {
        if (levels > 1) {
            return descend(levels - 1, out, count);
        }
        long elapsed = 0;
        for (long i = 0, due = System.nanoTime(); i < count; i++, due += 10_000) {
            long start;
            do {
                start = System.nanoTime();
            } while (start < due);
            out.write(HELLO);
            elapsed += System.nanoTime() - start;
        }
        return elapsed;
    }

    private static int tally(int levels, Map<String, Integer> words, long number) {
        return levels > 1 ? tally(levels - 1, words, number) : words.merge("w" + number % 1000, 1, Integer::sum);
    }

    private static long busy(long count) {
        Map<String, Integer> words = new HashMap<>();
        long start = System.nanoTime();
        for (long i = 0; i < count * 1000; i++) {
            tally(15, words, i);
        }
        return System.nanoTime() - start;
    }

    public static void main(String[] arguments) throws IOException {
        long count = Long.parseLong(arguments[1]);
        try (FileOutputStream out = new FileOutputStream("/dev/null")) {
            long elapsed = arguments[0].equals("stacks") ? descend(15, out, count) : busy(count);
            Files.writeString(Path.of(arguments[2]), Long.toString(elapsed));
        }
    }
}
