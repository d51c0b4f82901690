package dev.dowse.capture.load;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.linux.kernel.Btf;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Libelf;
import dev.dowse.linux.sys.SystemException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One build of the BPF programs, fitted to this kernel before libbpf sees it. That needs no plan. */
final class ProgramImage {
    private static final byte[] STEP = "step_".getBytes(US_ASCII);
    private static final byte[] NO_STEP = "step_nowhere\0".getBytes(US_ASCII);
    private static final int SYMBOL_SIZE = 24;
    private static final int RELOCATION_SIZE = 16;
    private static final int RELOCATION_SYMBOL = 12;
    private static final int INSTRUCTION_SIZE = 8;
    private static final int IMMEDIATE = 4;

    final byte[] bytes;
    private final ByteBuffer view;
    private final List<Libelf.Section> sections;
    private final Optional<byte[]> kernelTypes;

    ProgramImage(String name) {
        try (InputStream in = requireNonNull(ProgramImage.class.getResourceAsStream(name), name)) {
            bytes = in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        view = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
        try (Libelf elf = new Libelf(bytes)) {
            sections = elf.sections();
        }
        Btf kernel = Btf.read().orElseThrow(() -> new SystemException("cannot read the kernel's BTF; mount /sys"));
        kernelTypes = KernelTypesInUse.of(this, kernel);
        kernel.structures(Set.of("timespec64")).stream().findFirst().ifPresent(this::setCastType);
    }

    BpfObject open() {
        return open(bytes);
    }

    /** Opens a changed copy of the build. */
    BpfObject open(byte[] content) {
        return new BpfObject(content, kernelTypes);
    }

    private Libelf.Section sectionNamed(String name) {
        return sections.stream()
                .filter(section -> section.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    ByteBuffer section(String name) {
        Libelf.Section section = sectionNamed(name);
        return view.slice((int) section.offset(), (int) section.size()).order(view.order());
    }

    /** A cast names a type by the kernel's id for it, which libbpf cannot know from the types that it is given. */
    private void setCastType(int id) {
        for (Libelf.Section section : sections) {
            int[] words = new int[section.isCode() ? (int) section.size() / Integer.BYTES : 0];
            view.slice((int) section.offset(), words.length * Integer.BYTES)
                    .order(view.order())
                    .asIntBuffer()
                    .get(words);
            for (int i = IMMEDIATE / Integer.BYTES; i < words.length; i += INSTRUCTION_SIZE / Integer.BYTES) {
                if (words[i] == Abi.CAST_TYPE) {
                    view.putInt((int) section.offset() + i * Integer.BYTES, id);
                }
            }
        }
    }

    /**
     * Points each call of a step that walks runtimes' frames at one that does nothing, so that libbpf links no other.
     * They are as large as all the rest of a program, and before Linux 6.8 the verifier checks a global function even
     * if only dead code calls it.
     */
    void leaveOutRuntimeSteps() {
        Libelf.Section calls = sectionNamed(".rel.text");
        Libelf.Section symbols = sections.get(calls.link());
        int names = (int) sections.get(symbols.link()).offset();
        BitSet steps = new BitSet();
        int nowhere = 0;
        // The global symbols come last.
        for (int index = (int) symbols.size() / SYMBOL_SIZE - 1; index > 0; index--) {
            int at = (int) symbols.offset() + index * SYMBOL_SIZE;
            if (bytes[at + 4] >> 4 == 0) {
                break;
            }
            int name = names + view.getInt(at);
            steps.set(index, startsWith(name, STEP));
            nowhere = startsWith(name, NO_STEP) ? index : nowhere;
        }
        for (long at = calls.offset(); at < calls.offset() + calls.size(); at += RELOCATION_SIZE) {
            if (steps.get(view.getInt((int) at + RELOCATION_SYMBOL))) {
                view.putInt((int) at + RELOCATION_SYMBOL, nowhere);
            }
        }
    }

    private boolean startsWith(int at, byte[] prefix) {
        return Arrays.equals(bytes, at, at + prefix.length, prefix, 0, prefix.length);
    }
}
