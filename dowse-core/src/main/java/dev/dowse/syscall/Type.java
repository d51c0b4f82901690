package dev.dowse.syscall;

import dev.dowse.stream.ValueSink;

/** How one argument, or a result, is captured and shown. */
interface Type {
    void write(long value, Invocation call, ValueSink out);

    /** Asks the kernel side for what {@link #write} will read. {@code operand} says where the value is. */
    default void plan(int operand, CopyPlan plan) {}

    /** The type as a 32-bit syscall passes it. Structures are laid out differently there, and stay pointers. */
    default Type in32Bits() {
        return Scalars.PTR;
    }
}
