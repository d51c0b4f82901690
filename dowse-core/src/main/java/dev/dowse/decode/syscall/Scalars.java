package dev.dowse.decode.syscall;

import dev.dowse.event.stream.ValueSink;

/** The plain types. The tables name them in lower case. */
enum Scalars implements Scalar {
    INT(4),
    UINT(4),
    LONG(8),
    ULONG(8),
    /** Unsigned, and in text hexadecimal when large. */
    HEX(8),
    PTR(8),
    /** A user or group id, where -1 means "unchanged". */
    ID(4),
    /** Permissions in octal, after the kind of file if there is one. */
    MODE(4),
    /** A resource limit. */
    LIMIT(8),
    HANDLER(8);

    private static final String[] FILE_KINDS = {
        "", "S_IFIFO|", "S_IFCHR|", "", "S_IFDIR|", "", "S_IFBLK|", "", "S_IFREG|", "", "S_IFLNK|", "", "S_IFSOCK|"
    };

    private final int size;

    Scalars(int size) {
        this.size = size;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public void write(long value, Invocation call, ValueSink out) {
        switch (this) {
            case INT -> out.signed((int) value);
            case UINT -> out.unsigned(value & 0xffffffffL);
            case LONG -> out.signed(value);
            case ULONG -> out.unsigned(value);
            case HEX -> out.register(value);
            case PTR -> out.pointer(value);
            case ID -> out.signed((int) value == -1 ? -1 : value & 0xffffffffL);
            case MODE -> out.symbol(mode((int) value & 0xffff, call.text()));
            case LIMIT -> {
                if (value == -1) {
                    out.symbol("RLIM_INFINITY");
                } else {
                    out.unsigned(value);
                }
            }
            case HANDLER -> {
                if (value == 0 || value == 1) {
                    out.symbol(value == 0 ? "SIG_DFL" : "SIG_IGN");
                } else {
                    out.pointer(value);
                }
            }
        }
    }

    private static StringBuilder mode(int mode, StringBuilder text) {
        String kind = mode >> 12 < FILE_KINDS.length ? FILE_KINDS[mode >> 12] : "";
        int rest = kind.isEmpty() ? mode : mode & 07777;
        text.append(kind).append('0');
        for (int shift = Math.max(6, (31 - Integer.numberOfLeadingZeros(rest | 1)) / 3 * 3); shift >= 0; shift -= 3) {
            text.append(rest >> shift & 7);
        }
        return text;
    }

    @Override
    public ArgumentType in32Bits() {
        return this == LONG ? INT : this;
    }
}
