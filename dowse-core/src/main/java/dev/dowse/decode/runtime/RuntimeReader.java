package dev.dowse.decode.runtime;

import dev.dowse.binary.elf.ElfFile;
import dev.dowse.binary.elf.Exports;

/** Recognises the builds of one runtime. It has to be quick, since a new process's frames wait for it. */
public interface RuntimeReader {
    /** A file, and the memory of a process that has it at {@code bias} from the file's own addresses. */
    record Loaded(ElfFile elf, Exports exports, TargetMemory process, long bias) {
        /** What the file itself has at its addresses. */
        public TargetMemory contents() {
            return elf::copyOf;
        }
    }

    /** What a file has turned out to be. */
    sealed interface Finding {}

    record Supported(RuntimeBuild build) implements Finding {}

    /**
     * A runtime whose frames cannot be read.
     *
     * @param what its name and version
     * @param known the versions that can be read
     */
    record Unsupported(String language, String what, String known) implements Finding {}

    enum Nothing implements Finding {
        /** The file is not of this runtime. */
        OTHER,
        /** The process has not yet filled in what has to be read of it. */
        NOT_YET
    }

    /** Whether a library with this name may be of the runtime. Programs are examined whatever their names. */
    boolean mayBeIn(String fileName);

    Finding examine(Loaded file);
}
