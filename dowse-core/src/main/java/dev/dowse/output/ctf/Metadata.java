package dev.dowse.output.ctf;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/**
 * What dowse reads of a piece's metadata: the settings at its top, and the line that stands before each event class.
 */
record Metadata(Description description, UUID uuid, List<StoredClass> classes) {
    private static final int PREAMBLE = 1 << 14;
    private static final int LONGEST_LINE = 4 << 20;
    private static final Pattern SETTING = Pattern.compile("^\\s*+(\\w++) = \"?([^\"\n]*)\"?;$", Pattern.MULTILINE);

    /** Whether a file is dowse's metadata, of any version. A file that is empty was cut short as it began. */
    static boolean isOurs(Path file) {
        try {
            return (file.endsWith(Layout.METADATA) || file.endsWith(Layout.METADATA_DRAFT))
                    && Files.isRegularFile(file)
                    && (Files.size(file) == 0 || settings(file).containsKey(Description.FORMAT));
        } catch (IOException e) {
            return false;
        }
    }

    /** The settings at the top of a file; empty unless the file is CTF 1.8, as text. */
    static Map<String, String> settings(Path file) throws IOException {
        Map<String, String> settings = new HashMap<>();
        try (InputStream in = Files.newInputStream(file)) {
            String top = new String(in.readNBytes(PREAMBLE), UTF_8);
            if (top.startsWith(Tsdl.SIGNATURE)) {
                SETTING.matcher(top).results().forEach(found -> settings.putIfAbsent(found.group(1), found.group(2)));
            }
        }
        return settings;
    }

    static Metadata read(Path file) throws IOException {
        Map<String, String> settings = settings(file);
        Damage.unless(
                IntStream.rangeClosed(1, Layout.VERSION)
                        .mapToObj(String::valueOf)
                        .anyMatch(version -> version.equals(settings.get(Description.FORMAT))),
                "its metadata is not of the recording's format");
        Damage.unless(Files.size(file) <= Layout.LARGEST_METADATA, "its metadata is too large");
        try {
            return new Metadata(
                    Description.of(settings), UUID.fromString(settings.getOrDefault("uuid", "")), classes(file));
        } catch (IllegalArgumentException e) {
            throw new Damage("its metadata has no UUID");
        }
    }

    /**
     * Reads the classes before the first that is torn or malformed, so that the events that need no other can be read.
     */
    private static List<StoredClass> classes(Path file) throws IOException {
        List<StoredClass> classes = new ArrayList<>();
        ByteArrayOutputStream line = new ByteArrayOutputStream();
        byte[] block = new byte[1 << 16];
        try (InputStream in = Files.newInputStream(file)) {
            for (int count = in.read(block); count > 0 && line.size() < LONGEST_LINE; count = in.read(block)) {
                int from = 0;
                for (int at = 0; at < count; at++) {
                    if (block[at] == '\n') {
                        line.write(block, from, at - from);
                        accept(line.toString(UTF_8), classes);
                        line.reset();
                        from = at + 1;
                    }
                }
                line.write(block, from, count - from);
            }
        } catch (Damage e) {
            return classes;
        }
        return classes;
    }

    private static void accept(String line, List<StoredClass> classes) throws IOException {
        if (line.startsWith(ClassLine.PREFIX)) {
            EventClass type = ClassLine.parse(line);
            Damage.unless(type.id() == classes.size(), "an event class is out of order");
            classes.add(new StoredClass(type));
        }
    }
}
