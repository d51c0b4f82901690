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
        long micros = (Math.max(nanos, 0) + 500) / 1000;
        long whole = micros / 1000;
        int fraction = (int) (micros - whole * 1000);
        padded(whole, width - 4);
        bytes[size++] = '.';
        size += 3;
        digits(fraction, size - 3, size);
        return this;
    }

    private TextBuffer padded(long value, int width) {
        reserve(LONGEST_NUMBER);
        int count = 1;
        for (long bound = 10; count < 19 && value >= bound; bound *= 10) {
            count++;
        }
        for (int i = count; i < width; i++) {
            bytes[size++] = ' ';
        }
        digits(value, size, size + count);
        size += count;
        return this;
    }

    private void digits(long value, int from, int to) {
        long rest = value;
        for (int i = to - 1; i >= from; i--) {
            // Until the optimising compiler has run, a division is a call, and a burst of events does not wait for it.
            long tenth = rest <= Integer.MAX_VALUE ? (rest * 0xcccccccdL) >>> 35 : rest / 10;
            bytes[i] = (byte) ('0' + rest - 10 * tenth);
            rest = tenth;
        }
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
