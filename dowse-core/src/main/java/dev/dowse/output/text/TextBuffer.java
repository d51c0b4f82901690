package dev.dowse.output.text;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.Utf8;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Arrays;

/** Lines under construction, as bytes. Whatever comes from the target goes through {@link #escaped}. */
final class TextBuffer {
    enum Style {
        NAME("1"),
        FUNCTION("1;36"),
        FAINT("2"),
        STRING("32"),
        FAILURE("31"),
        NOTE("33");

        private final String code;

        Style(String code) {
            this.code = "\033[" + code + "m";
        }
    }

    private static final byte[] HEX = "0123456789abcdef".getBytes(US_ASCII);
    private static final int LONGEST_NUMBER = 32;

    /** The three digits of each number below a thousand. */
    private static final byte[] TRIPLES = new byte[3 * 1000];

    static {
        for (int number = 0; number < 1000; number++) {
            TRIPLES[3 * number] = HEX[number / 100];
            TRIPLES[3 * number + 1] = HEX[number / 10 % 10];
            TRIPLES[3 * number + 2] = HEX[number % 10];
        }
    }

    private final boolean colour;
    private byte[] bytes = new byte[1 << 8];
    private int size;

    TextBuffer(boolean colour) {
        this.colour = colour;
    }

    int size() {
        return size;
    }

    void drainTo(OutputStream out) throws IOException {
        int count = size;
        size = 0;
        out.write(bytes, 0, count);
    }

    private void reserve(int count) {
        if (size + count > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * (size + count));
        }
    }

    TextBuffer style(Style style) {
        return colour ? ascii(style.code) : this;
    }

    TextBuffer plain() {
        return colour ? ascii("\033[0m") : this;
    }

    TextBuffer put(char c) {
        reserve(1);
        bytes[size++] = (byte) c;
        return this;
    }

    TextBuffer put(byte[] data) {
        reserve(data.length);
        System.arraycopy(data, 0, bytes, size, data.length);
        size += data.length;
        return this;
    }

    TextBuffer ascii(CharSequence text) {
        int length = text.length();
        reserve(length);
        for (int i = 0; i < length; i++) {
            bytes[size + i] = (byte) text.charAt(i);
        }
        size += length;
        return this;
    }

    TextBuffer label(Label label) {
        return label.isPlain() ? put(label.bytes()) : escaped(label.bytes(), 0, label.bytes().length, false);
    }

    TextBuffer text(String text) {
        return label(new Label(text));
    }

    TextBuffer signed(long value) {
        return value < 0 ? put('-').unsigned(-value) : padded(value, 0);
    }

    TextBuffer unsigned(long value) {
        return value < 0 ? ascii(Long.toUnsignedString(value)) : padded(value, 0);
    }

    TextBuffer hex(long value) {
        reserve(LONGEST_NUMBER);
        bytes[size++] = '0';
        bytes[size++] = 'x';
        for (int shift = (63 - Long.numberOfLeadingZeros(value | 1)) & ~3; shift >= 0; shift -= 4) {
            bytes[size++] = HEX[(int) (value >>> shift) & 15];
        }
        return this;
    }

    /** Writes a time in milliseconds with three decimals, right-aligned. */
    TextBuffer millis(long nanos, int width) {
        long micros = thousandth(Math.clamp(nanos, 0, Long.MAX_VALUE - 500) + 500);
        long whole = thousandth(micros);
        padded(whole, width - 4);
        bytes[size++] = '.';
        triple((int) (micros - whole * 1000), 0);
        return this;
    }

    private TextBuffer padded(long value, int width) {
        if (value >= 1000) {
            long thousands = thousandth(value);
            padded(thousands, width - 3);
            triple((int) (value - thousands * 1000), 0);
            return this;
        }
        reserve(LONGEST_NUMBER);
        int zeros = value < 10 ? 2 : value < 100 ? 1 : 0;
        for (int i = 3 - zeros; i < width; i++) {
            bytes[size++] = ' ';
        }
        triple((int) value, zeros);
        return this;
    }

    /** Writes a number's three digits, without the first few. */
    private void triple(int value, int skipped) {
        // All three are stored, which takes no loop. The next write covers those that are too many.
        int from = 3 * value;
        bytes[size] = TRIPLES[from + skipped];
        bytes[size + 1] = TRIPLES[from + Math.min(skipped + 1, 2)];
        bytes[size + 2] = TRIPLES[from + 2];
        size += 3 - skipped;
    }

    /** Until the optimising compiler has run, a division is a call, and a burst of events does not wait for it. */
    private static long thousandth(long value) {
        return Math.multiplyHigh(value, 0x20c49ba5e353f7cfL) >> 7;
    }

    /** Keeps printable text. Control characters, invisible ones and bytes that are not UTF-8 become escapes. */
    TextBuffer escaped(byte[] data, int offset, int length, boolean quoted) {
        reserve(4 * length);
        int end = offset + length;
        for (int at = offset; at < end; at++) {
            byte b = data[at];
            if (b >= ' ' && b != 0x7f) {
                if (quoted && (b == '"' || b == '\\')) {
                    bytes[size++] = '\\';
                }
                bytes[size++] = b;
                continue;
            }
            int count = b < 0 ? Utf8.characterLength(data, at, end) : 0;
            if (count > 0 && Utf8.isVisible(data, at, count)) {
                System.arraycopy(data, at, bytes, size, count);
                size += count;
                at += count - 1;
            } else {
                escape(b);
            }
        }
        return this;
    }

    private void escape(byte b) {
        bytes[size++] = '\\';
        switch (b) {
            case '\n' -> bytes[size++] = 'n';
            case '\r' -> bytes[size++] = 'r';
            case '\t' -> bytes[size++] = 't';
            default -> {
                bytes[size++] = 'x';
                bytes[size++] = HEX[b >> 4 & 15];
                bytes[size++] = HEX[b & 15];
            }
        }
    }

    byte[] toBytes() {
        return Arrays.copyOf(bytes, size);
    }

    @Override
    public String toString() {
        return new String(bytes, 0, size, UTF_8);
    }
}
