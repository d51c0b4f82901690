package dev.dowse.linux.sys;

/** Native memory that stands for a file. It is zero, and takes no room, except where parts have been read into it. */
public final class Image implements AutoCloseable {
    private static final int READ_AND_WRITE = 3;
    private static final int PRIVATE_ANONYMOUS_UNRESERVED = 0x4022;

    final long address;
    final long size;

    public Image(long size) {
        this.size = size;
        this.address = Libc.C.call("mmap", 0, size, READ_AND_WRITE, PRIVATE_ANONYMOUS_UNRESERVED, -1, 0);
        if (address == -1) {
            throw new SystemException("cannot map " + size + " bytes", NativeLibrary.errno());
        }
    }

    /** Reads a range of a file, as far as it lies inside both the file and this image. */
    public void fill(Descriptor file, long start, long end) {
        long last = Math.min(end, size);
        for (long at = Math.max(start, 0), count = 1; at < last && count > 0; at += count) {
            count = Libc.C.call("pread", file.number(), address + at, last - at, at);
            if (count < 0) {
                throw new SystemException("cannot read descriptor " + file.number(), NativeLibrary.errno());
            }
        }
    }

    @Override
    public void close() {
        Libc.C.call("munmap", address, size);
    }
}
