package dev.dowse.linux.sys;

import java.nio.ByteBuffer;
import java.util.OptionalInt;

/** What a descriptor says when it is asked whether it is a terminal. */
public final class Terminals {
    private static final int TIOCGWINSZ = 0x5413;
    private static final int USUAL_ROWS = 24;

    private Terminals() {}

    /** The height of a terminal; empty if the descriptor is not one. */
    public static OptionalInt rows(int descriptor) {
        ByteBuffer size = Memory.allocate(8);
        return (int) Libc.C.call("ioctl", descriptor, TIOCGWINSZ, size) < 0
                ? OptionalInt.empty()
                : OptionalInt.of(size.getChar(0) == 0 ? USUAL_ROWS : size.getChar(0));
    }
}
