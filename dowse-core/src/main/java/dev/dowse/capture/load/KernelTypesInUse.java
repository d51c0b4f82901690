package dev.dowse.capture.load;

import dev.dowse.linux.kernel.Btf;
import dev.dowse.linux.kernel.BtfExcerpt;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The few of the kernel's types that a build of the BPF programs is relocated against. libbpf searches all types once
 * for each that it needs, and among the kernel's 100,000 that takes as long as the verifier does.
 */
final class KernelTypesInUse {
    /** Where the header of .BTF.ext has its own size, and the offset and the size of the relocations. */
    private static final int HEADER_SIZE = 4;

    private static final int RELOCATIONS = 24;
    private static final int RELOCATIONS_SIZE = 28;
    private static final int RELOCATION_TYPE = 4;

    private KernelTypesInUse() {}

    /** They are given as BTF; empty if one is missing, as it may then be a module's. */
    static Optional<byte[]> of(ProgramImage image, Btf kernel) {
        Btf own = new Btf(image.section(".BTF"));
        ByteBuffer extension = image.section(".BTF.ext");
        int at = extension.getInt(HEADER_SIZE) + extension.getInt(RELOCATIONS);
        int end = at + extension.getInt(RELOCATIONS_SIZE);
        int size = extension.getInt(at);
        Set<Integer> ids = new HashSet<>();
        // Each section has its name's offset, a count and then that many relocations.
        for (at += Integer.BYTES; at < end; ) {
            int count = extension.getInt(at + Integer.BYTES);
            for (at += 2 * Integer.BYTES; count > 0; count--, at += size) {
                ids.add(extension.getInt(at + RELOCATION_TYPE));
            }
        }
        Set<String> names = new HashSet<>();
        // What follows three underscores tells apart the forms that one type has in different kernels.
        ids.forEach(id -> names.add(own.name(id).split("___", 2)[0]));
        List<Integer> found = kernel.structures(names);
        return found.stream().map(kernel::name).distinct().count() == names.size()
                ? Optional.of(BtfExcerpt.of(kernel, found))
                : Optional.empty();
    }
}
