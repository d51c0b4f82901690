package dev.dowse.decode;

import dev.dowse.event.Stack;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.function.LongFunction;

/** Takes the records of a script, in order. */
public interface ScriptRecords {
    /** Takes a record that the script has sent; {@code at} is where its memory starts. */
    void action(int id, long timeNanos, ByteBuffer data, int at, int length) throws IOException;

    void stack(long id, Stack stack);

    void symbol(long id, Optional<String> function);

    /** Called before any record, with the function that names the kernel's addresses. */
    void nameKernelBy(LongFunction<Optional<String>> names);
}
