package dev.dowse.capture.load;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.dowse.linux.sys.Libelf;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;

/**
 * Takes the steps that walk runtimes' frames out of a build of the BPF programs. They are as large as all the rest of a
 * program, and before Linux 6.8 the verifier checks a global function even if only dead code calls it.
 */
final class RuntimeSteps {
    private static final byte[] STEP = "step_".getBytes(US_ASCII);
    private static final byte[] NO_STEP = "step_nowhere\0".getBytes(US_ASCII);
    private static final int SYMBOL_SIZE = 24;
    private static final int RELOCATION_SIZE = 16;
    private static final int RELOCATION_SYMBOL = 12;

    private RuntimeSteps() {}

    /** Points each call of a step at one that does nothing, so that libbpf links no other. This changes the image. */
    static void leaveOut(byte[] image) {
        List<Libelf.Section> sections;
        try (Libelf elf = new Libelf(image)) {
            sections = elf.sections();
        }
        Libelf.Section calls = sections.stream()
                .filter(section -> section.name().equals(".rel.text"))
                .findFirst()
                .orElseThrow();
        Libelf.Section symbols = sections.get(calls.link());
        int names = (int) sections.get(symbols.link()).offset();
        ByteBuffer bytes = ByteBuffer.wrap(image).order(ByteOrder.LITTLE_ENDIAN);
        BitSet steps = new BitSet();
        int nowhere = 0;
        // The global symbols come last.
        for (int index = (int) symbols.size() / SYMBOL_SIZE - 1; index > 0; index--) {
            int at = (int) symbols.offset() + index * SYMBOL_SIZE;
            if (image[at + 4] >> 4 == 0) {
                break;
            }
            int name = names + bytes.getInt(at);
            steps.set(index, startsWith(image, name, STEP));
            nowhere = startsWith(image, name, NO_STEP) ? index : nowhere;
        }
        for (long at = calls.offset(); at < calls.offset() + calls.size(); at += RELOCATION_SIZE) {
            if (steps.get(bytes.getInt((int) at + RELOCATION_SYMBOL))) {
                bytes.putInt((int) at + RELOCATION_SYMBOL, nowhere);
            }
        }
    }

    private static boolean startsWith(byte[] image, int at, byte[] prefix) {
        return Arrays.equals(image, at, at + prefix.length, prefix, 0, prefix.length);
    }
}
