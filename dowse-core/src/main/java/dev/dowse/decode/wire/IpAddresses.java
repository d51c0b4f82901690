package dev.dowse.decode.wire;

import java.nio.ByteBuffer;

/** IP addresses as text, without allocating. */
public final class IpAddresses {
    private static final int GROUPS = 8;

    private IpAddresses() {}

    public static StringBuilder appendV4(ByteBuffer data, int at, StringBuilder text) {
        for (int i = 0; i < 4; i++) {
            text.append(i == 0 ? "" : ".").append(data.get(at + i) & 0xff);
        }
        return text;
    }

    /** Appends an IPv6 address in the short form of RFC 5952. */
    public static StringBuilder appendV6(ByteBuffer data, int at, StringBuilder text) {
        if (data.getLong(at) == 0 && group(data, at, 4) == 0 && group(data, at, 5) == 0xffff) {
            return appendV4(data, at + 12, text.append("::ffff:"));
        }
        int gap = -1;
        int gapLength = 1;
        for (int i = 0, run = 0; i < GROUPS; i++) {
            run = group(data, at, i) == 0 ? run + 1 : 0;
            if (run > gapLength) {
                gapLength = run;
                gap = i + 1 - run;
            }
        }
        for (int i = 0; i < GROUPS; i++) {
            if (i == gap) {
                text.append("::");
                i += gapLength - 1;
                continue;
            }
            if (i > 0 && (gap < 0 || i != gap + gapLength)) {
                text.append(':');
            }
            int group = group(data, at, i);
            for (int shift = (31 - Integer.numberOfLeadingZeros(group | 1)) & ~3; shift >= 0; shift -= 4) {
                text.append(Character.forDigit(group >> shift & 15, 16));
            }
        }
        return text;
    }

    private static int group(ByteBuffer data, int at, int index) {
        return (data.get(at + 2 * index) & 0xff) << 8 | (data.get(at + 2 * index + 1) & 0xff);
    }
}
