package dev.dowse.event.stream;

import static java.nio.charset.StandardCharsets.UTF_8;

/** A name that is written often, encoded once. */
public final class Label {
    private final String text;
    private final byte[] bytes;
    private final boolean plain;

    public Label(String text) {
        this.text = text;
        this.bytes = text.getBytes(UTF_8);
        boolean printable = true;
        for (byte b : bytes) {
            printable &= b >= ' ' && b != 0x7f;
        }
        this.plain = printable;
    }

    /** Makes a label of a name from the target. Bytes that are not UTF-8 become {@code \xNN}. */
    public static Label ofBytes(byte[] data, int offset, int length) {
        return new Label(Utf8.decode(data, offset, length));
    }

    public String text() {
        return text;
    }

    /** The label as UTF-8. The array must not be changed. */
    public byte[] bytes() {
        return bytes;
    }

    /** The short name of a program or a library: "/usr/lib/libc.so.6" is "libc". */
    public Label shortName() {
        return new Label(text.substring(text.lastIndexOf('/') + 1).replaceFirst("(?<=.)\\.so(\\..*)?$", ""));
    }

    /** Whether the label is all printable ASCII, and so safe on a terminal as it is. */
    public boolean isPlain() {
        return plain;
    }

    @Override
    public String toString() {
        return text;
    }
}
