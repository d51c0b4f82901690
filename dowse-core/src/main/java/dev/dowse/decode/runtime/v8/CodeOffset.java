package dev.dowse.decode.runtime.v8;

import dev.dowse.abi.Abi;

/** A frame's position in compiled code: where its thread was interrupted, or else where a call will return to. */
record CodeOffset(int offset, boolean isReturn) {
    static CodeOffset of(int position) {
        return new CodeOffset(position & ~Abi.V8_INTERRUPTED, (position & Abi.V8_INTERRUPTED) == 0);
    }

    /** An offset within the instruction that is being run. */
    int instruction() {
        return isReturn ? offset - 1 : offset;
    }
}
