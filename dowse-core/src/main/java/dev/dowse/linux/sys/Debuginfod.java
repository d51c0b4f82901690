package dev.dowse.linux.sys;

import java.nio.ByteBuffer;
import java.nio.file.Path;

/** Fetches debug files from the servers in DEBUGINFOD_URLS, into the cache that libdebuginfod keeps. */
public final class Debuginfod {
    private static final NativeLibrary CLIENT = NativeLibrary.withElfutils("libdebuginfod.so.1", "libdebuginfod1");

    private Debuginfod() {}

    /** Fetches the debug file with a build id. Throws {@link SystemException} if no server has it. */
    public static Path fetch(String buildId) {
        long client = CLIENT.call("debuginfod_begin");
        if (client == 0) {
            throw new SystemException("cannot start the debuginfod client", NativeLibrary.errno());
        }
        try {
            ByteBuffer path = Memory.allocate(Long.BYTES);
            int result = (int) CLIENT.call("debuginfod_find_debuginfo", client, buildId, 0, path);
            if (result < 0) {
                throw new SystemException("debuginfod gave no file for build " + buildId, -result);
            }
            new Descriptor(result).close();
            Path file = Path.of(Memory.stringAt(path.getLong(0)));
            Libc.C.call("free", path.getLong(0));
            return file;
        } finally {
            CLIENT.call("debuginfod_end", client);
        }
    }
}
