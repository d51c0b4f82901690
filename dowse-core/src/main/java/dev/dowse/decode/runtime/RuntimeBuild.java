package dev.dowse.decode.runtime;

import dev.dowse.event.Frame;
import java.nio.ByteBuffer;
import java.util.Optional;

/** One build of a runtime whose frames can be read. It is immutable, and equals any that is walked and named alike. */
public interface RuntimeBuild {
    /** One of the {@code RUNTIME_} constants. */
    int kind();

    /** What users call the runtime's language, such as {@code Java}. */
    String language();

    /** Writes the fields of the {@code struct runtime_layout} by which the BPF programs walk the frames. */
    void writeLayout(ByteBuffer fields);

    /** Names the subject of a {@code struct code}. It throws {@link TargetMemory.Unreadable} if it cannot. */
    RuntimeCode read(CodeRecord record);

    /** Whether a native frame in the runtime's file belongs to the runtime itself, and not to a library inside it. */
    default boolean owns(Frame frame) {
        return true;
    }

    /** What the runtime does in one of its own native functions, if users know that by a word such as {@code GC}. */
    Optional<String> workIn(String function);

    /** The reader of the runtime's own locks, in a process that adds {@code bias} to the addresses of its file. */
    default Optional<RuntimeLocks> locks(TargetMemory process, long bias) {
        return Optional.empty();
    }

    /** Whether the runtime's frames are on the native stack, in code that it generates. */
    boolean generatesCode();

    /** Whether an offset in the runtime's file is of code that is walked as if it were generated. */
    default boolean isGeneratedAt(long offset) {
        return false;
    }

    /**
     * Whether a native frame runs one of an interpreter's frames. It is asked only where the walk could not say which
     * native frame does.
     */
    default boolean interprets(Frame frame) {
        return false;
    }
}
