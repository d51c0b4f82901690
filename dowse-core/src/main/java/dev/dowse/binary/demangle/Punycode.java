package dev.dowse.binary.demangle;

import java.util.Optional;

/** The encoding of RFC 3492, with the underscore that Rust puts in place of its hyphen. */
final class Punycode {
    private static final int BASE = 36;
    private static final int MIN_THRESHOLD = 1;
    private static final int MAX_THRESHOLD = 26;
    private static final int SKEW = 38;
    private static final int FIRST_DAMPING = 700;
    private static final int FIRST_BIAS = 72;

    private Punycode() {}

    static Optional<String> decode(String encoded) {
        int delimiter = encoded.lastIndexOf('_');
        int[] points = new int[encoded.length()];
        int count = 0;
        for (; count < delimiter; count++) {
            points[count] = encoded.charAt(count);
        }
        long point = 0x80;
        long position = 0;
        int bias = FIRST_BIAS;
        int damping = FIRST_DAMPING;
        int at = delimiter + 1;
        while (at < encoded.length()) {
            long delta = 0;
            long weight = 1;
            for (int k = BASE; ; k += BASE) {
                int digit = at < encoded.length() ? digitOf(encoded.charAt(at++)) : -1;
                if (digit < 0 || weight > Integer.MAX_VALUE) {
                    return Optional.empty();
                }
                delta += digit * weight;
                int threshold = Math.clamp((long) k - bias, MIN_THRESHOLD, MAX_THRESHOLD);
                if (digit < threshold) {
                    break;
                }
                weight *= BASE - threshold;
            }
            count++;
            point += (position + delta) / count;
            if (point > Character.MAX_CODE_POINT || Character.getType((int) point) == Character.SURROGATE) {
                return Optional.empty();
            }
            int index = (int) ((position + delta) % count);
            System.arraycopy(points, index, points, index + 1, count - 1 - index);
            points[index] = (int) point;
            position = index + 1L;
            bias = biasAfter(delta / damping, count);
            damping = 2;
        }
        return Optional.of(new String(points, 0, count));
    }

    private static int digitOf(char c) {
        if (c >= 'a' && c <= 'z') {
            return c - 'a';
        }
        return c >= '0' && c <= '9' ? c - '0' + 26 : -1;
    }

    private static int biasAfter(long dampedDelta, int count) {
        long delta = dampedDelta + dampedDelta / count;
        int bias = 0;
        while (delta > (BASE - MIN_THRESHOLD) * MAX_THRESHOLD / 2) {
            delta /= BASE - MIN_THRESHOLD;
            bias += BASE;
        }
        return bias + (int) (BASE * delta / (delta + SKEW));
    }
}
