package dev.dowse.output.ctf;

import dev.dowse.event.stream.Label;
import java.util.List;

/** How a value is stored. Each takes at least a byte, so no count can make a reader work for longer than its bytes. */
sealed interface Form {
    /** The forms that have no parts. The metadata has these names, in lower case. Strings end in a NUL. */
    enum Simple implements Form {
        S32(4),
        S64(8),
        U32(4),
        U64(8),
        HEX(8),
        POINTER(8),
        REAL(8),
        TRUTH(1),
        NOTHING(1),
        FD(4),
        /** A descriptor's number, then a string. */
        NAMED_FD,
        SYMBOL,
        UNAVAILABLE,
        TEXT,
        /** A string that was cut, then a byte that is 1. */
        CUT_TEXT,
        /** A count of 32 bits, then the bytes. */
        BYTES,
        /** A count of 32 bits, the bytes, and then a byte that is 1. */
        CUT_BYTES;

        /** The size in bytes; zero if it varies. */
        final int size;

        Simple(int size) {
            this.size = size;
        }

        Simple() {
            this(0);
        }
    }

    /** A structure. One without members is stored as a byte that is 0. */
    record Struct(List<Member> members) implements Form {}

    /**
     * A count of 32 bits, the elements, and if it is cut a byte that is 1. Where the elements have several forms, each
     * follows the index of its own, in 16 bits.
     */
    record Array(List<Form> elements, boolean cut) implements Form {}

    record Member(Label name, Form form) {}
}
