package dev.dowse.e2e.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.Arrays;
import java.util.List;

/** One reader of input. One that is not public has its fuzzer in its own package. */
public interface Fuzzer {
    /** Inputs that are accepted. */
    List<byte[]> seeds() throws IOException;

    /** False if the input is refused in the reader's own way. Whatever is thrown is a fault. */
    boolean accepts(byte[] input) throws Exception;

    /** Whether its parts refer to one another by offset, so that moving them spoils all. */
    default boolean hasOffsets() {
        return false;
    }

    static List<byte[]> texts(String... texts) {
        return Arrays.stream(texts).map(text -> text.getBytes(UTF_8)).toList();
    }
}
