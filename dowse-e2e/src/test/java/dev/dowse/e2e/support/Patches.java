package dev.dowse.e2e.support;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** What patching has left in a process that generates no code, and shares no memory of its own. */
public final class Patches {
    private Patches() {}

    /** Code that is writable, is of no file or differs from its file, and shared anonymous memory. */
    public static List<String> in(Job target) throws IOException {
        List<String> found = new ArrayList<>();
        for (String line : target.proc("maps").lines().toList()) {
            String[] fields = line.split(" +", 6);
            String path = fields.length < 6 ? "" : fields[5];
            boolean isCode = fields[1].contains("x");
            if (path.startsWith("/dev/zero") || (isCode && (path.isEmpty() || fields[1].contains("w")))) {
                found.add(line);
            }
            if (isCode && path.startsWith("/") && differs(target, fields[0], Long.parseLong(fields[2], 16), path)) {
                found.add("differs from its file: " + line);
            }
        }
        return found;
    }

    private static boolean differs(Job target, String range, long offset, String path) throws IOException {
        long start = Long.parseLong(range.substring(0, range.indexOf('-')), 16);
        long end = Long.parseLong(range.substring(range.indexOf('-') + 1), 16);
        try (RandomAccessFile memory = new RandomAccessFile("/proc/" + target.pid() + "/mem", "r");
                RandomAccessFile file = new RandomAccessFile(path, "r")) {
            int size = (int) Math.min(end - start, file.length() - offset);
            return !Arrays.equals(read(memory, start, size), read(file, offset, size));
        }
    }

    private static byte[] read(RandomAccessFile file, long offset, int size) throws IOException {
        byte[] bytes = new byte[size];
        file.seek(offset);
        file.readFully(bytes);
        return bytes;
    }
}
