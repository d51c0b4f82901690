package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueSink;

/** Arguments and results that are file descriptors. The tables name them in lower case. */
enum Descriptors implements ArgumentType {
    FD,
    /** The directory that a relative path in the next argument starts from. */
    DIRFD,
    /** A result that is a new descriptor. */
    NEWFD,
    /** A new descriptor as a result, described only where that adds to the path that was opened. */
    OPENED,
    /** A pointer to two new descriptors. */
    FDPAIR;

    static final int AT_FDCWD = -100;

    @Override
    public void plan(int operand, CopyPlan plan) {
        int operation = this == FDPAIR ? Abi.COPY_DESCRIPTOR_PAIR : Abi.COPY_DESCRIPTOR;
        (isInput() ? Direction.IN : Direction.OUT).plan(operation, operand, Abi.OPERAND_ONE, 0, 0, plan);
    }

    boolean isInput() {
        return this == FD || this == DIRFD;
    }

    @Override
    public void write(long value, Invocation call, ValueSink out) {
        int number = (int) value;
        if (this == FDPAIR) {
            writePair(value, call, out);
        } else if (this == DIRFD && number == AT_FDCWD) {
            out.symbol("CWD");
        } else {
            Label name = number < 0 ? null : call.describe(number, !isInput());
            out.descriptor(number, this == OPENED && name != null && call.hasPath(name) ? null : name);
        }
    }

    private static void writePair(long address, Invocation call, ValueSink out) {
        if (!call.succeeded()) {
            out.pointer(address);
            return;
        }
        Chunks memory = call.read(address, 2 * Integer.BYTES, true, out);
        if (memory != null) {
            long both = memory.data().getLong(memory.offset());
            out.beginArray(false);
            NEWFD.write(both, call, out);
            NEWFD.write(both >> 32, call, out);
            out.endArray(false);
        }
    }

    @Override
    public ArgumentType in32Bits() {
        return this;
    }
}
