package dev.dowse.capture.load;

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
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One build of the BPF programs, fitted to this kernel before libbpf sees it. That needs no plan. */
final class ProgramImage {
    private static final int INSTRUCTION_SIZE = 8;
    private static final int IMMEDIATE = 4;

    /** Where the header of .BTF.ext has the size of the source lines. */
    private static final int LINES_SIZE = 20;

    final byte[] bytes;
    final DeadCode deadCode;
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
        deadCode = new DeadCode(view, sections);
        if (!BpfObject.DEBUG) {
            // Only the verifier's log shows them, and the kernel moves them all for each piece of dead code.
            section(".BTF.ext").putInt(LINES_SIZE, 0);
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

    /** The index of a function's first instruction, counted from the start of the image. */
    int indexOf(String function) {
        return (int) (sectionNamed(".text").offset() + deadCode.offsetOf(function)) / INSTRUCTION_SIZE;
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
}
