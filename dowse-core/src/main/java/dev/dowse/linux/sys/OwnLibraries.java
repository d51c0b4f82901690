package dev.dowse.linux.sys;

import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Optional;

/** Asks dowse's own loader which implementation of an indirect function it chose for this processor. */
public final class OwnLibraries {
    private static final int LAZY_AND_ONLY_IF_LOADED = 5;

    private OwnLibraries() {}

    /**
     * The address of the chosen implementation in its file. Empty unless this process has that very file loaded.
     * Nothing is loaded by asking.
     */
    public static Optional<Long> choice(Path library, String function) {
        long handle = Libc.C.call("dlopen", library.toString(), LAZY_AND_ONLY_IF_LOADED);
        if (handle == 0) {
            return Optional.empty();
        }
        try {
            long address = Libc.C.call("dlsym", handle, function);
            ByteBuffer info = Memory.allocate(4 * Long.BYTES);
            return address == 0 || (int) Libc.C.call("dladdr", address, info) == 0
                    ? Optional.empty()
                    : Optional.of(address - info.getLong(8));
        } finally {
            Libc.C.call("dlclose", handle);
        }
    }
}
