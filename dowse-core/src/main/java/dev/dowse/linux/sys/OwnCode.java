package dev.dowse.linux.sys;

import java.nio.file.Path;

/** Machine code in a file of dowse's own, mapped so that it can be probed and run. */
public final class OwnCode implements AutoCloseable {
    private static final int READ_AND_EXECUTE = 5;
    private static final int PRIVATE = 2;

    private final Descriptor file;
    private final long address;

    public OwnCode(byte[] code) {
        file = Libc.fileInMemory(code);
        address = Libc.C.call("mmap", 0, Libc.PAGE_SIZE, READ_AND_EXECUTE, PRIVATE, file.number(), 0);
        if (address == -1) {
            int errno = NativeLibrary.errno();
            file.close();
            throw new SystemException("cannot map code", errno);
        }
    }

    public Path path() {
        return file.path();
    }

    public void run(long argument) {
        NativeLibrary.Bound.at(address).call(argument, 0, 0);
    }

    @Override
    public void close() {
        Libc.C.call("munmap", address, Libc.PAGE_SIZE);
        file.close();
    }
}
