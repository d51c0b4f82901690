package dev.dowse.decode.syscall;

import dev.dowse.event.stream.ValueSink;

/** How one argument, or a result, is captured and shown. */
interface ArgumentType {
    void write(long value, Invocation call, ValueSink out);

    /** Asks the BPF programs for what {@link #write} will read. {@code operand} says where the value is. */
    default void plan(int operand, CopyPlan plan) {}

    /** The type as a 32-bit syscall passes it. Structures are laid out differently there, and stay pointers. */
    default ArgumentType in32Bits() {
        return Scalars.PTR;
    }
}
