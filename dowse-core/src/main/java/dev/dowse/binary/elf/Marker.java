package dev.dowse.binary.elf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.linux.sys.Libelf;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;

/**
 * One site of a USDT marker.
 *
 * @param semaphore the address of the count that switches it on, or 0
 * @param arguments each as {@code SIZE@OPERAND}, in the assembler's syntax
 */
public record Marker(String provider, String name, long address, long semaphore, List<String> arguments) {
    private static final int TYPE = 3;
    private static final int STRINGS = 24;

    public static List<Marker> in(ElfFile elf) {
        OptionalLong base = elf.sectionNamed(".stapsdt.base").stream()
                .mapToLong(Libelf.Section::address)
                .findFirst();
        List<Marker> markers = new ArrayList<>();
        for (Note note : Note.in(elf.section(".note.stapsdt"))) {
            ByteBuffer data = note.data();
            if (!note.owner().equals("stapsdt") || note.type() != TYPE || data.limit() <= STRINGS) {
                continue;
            }
            String[] texts = UTF_8.decode(data.slice(STRINGS, data.limit() - STRINGS))
                    .toString()
                    .split("\0", -1);
            // A file that was moved after linking says so by where that section now is.
            long moved = base.isPresent() && data.getLong(8) != 0 ? base.getAsLong() - data.getLong(8) : 0;
            if (texts.length >= 3) {
                markers.add(new Marker(
                        texts[0],
                        texts[1],
                        data.getLong(0) + moved,
                        data.getLong(16) == 0 ? 0 : data.getLong(16) + moved,
                        texts[2].isBlank()
                                ? List.of()
                                : List.of(texts[2].strip().split(" +"))));
            }
        }
        return markers;
    }

    public String fullName() {
        return provider + ":" + name;
    }
}
