package dev.dowse.decode.runtime.v8;

import dev.dowse.abi.Abi;
import dev.dowse.decode.runtime.CodeRecord;
import dev.dowse.decode.runtime.RuntimeCode;
import java.lang.ref.SoftReference;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** A script's name and lines. V8 counts lines only when it needs them, so they are counted here in the source. */
final class JsScript implements RuntimeCode {
    private static final int MOST_LINES = 1 << 22;
    private static final char LINE_SEPARATOR = 0x2028;
    private static final char PARAGRAPH_SEPARATOR = 0x2029;

    private final String name;
    private final int firstLine;
    private final SoftReference<int[]> lineStarts;

    JsScript(CodeDescription description, CodeRecord record) {
        this.name =
                description.text(Abi.V8_PART_NAME).map(JsScript::withoutScheme).orElse("");
        this.firstLine = 1 + description.links().getInt(Abi.V8Links.DETAIL);
        JsSource source = new JsSource(description, record);
        this.lineStarts = new SoftReference<>(source.characters(name)
                .map(text -> lineStartsOf(text, source.width()))
                .orElse(null));
    }

    /** An ES module is named by the URL of its file. */
    private static String withoutScheme(String name) {
        try {
            return name.startsWith("file:///") ? new URI(name).getPath() : name;
        } catch (URISyntaxException e) {
            return name;
        }
    }

    /** Where each line starts. The last entry is where the lines that have been counted end. */
    private static int[] lineStartsOf(byte[] source, int width) {
        IntStream.Builder starts = IntStream.builder().add(0);
        int length = source.length / width;
        int at = 0;
        for (int lines = 0; at < length && lines < MOST_LINES; at++) {
            int each = characterAt(source, width, at);
            if (each == '\n'
                    || each == LINE_SEPARATOR
                    || each == PARAGRAPH_SEPARATOR
                    || (each == '\r' && (at + 1 == length || characterAt(source, width, at + 1) != '\n'))) {
                starts.add(at + 1);
                lines++;
            }
        }
        return starts.add(at + 1).build().toArray();
    }

    private static int characterAt(byte[] source, int width, int index) {
        return width == 1
                ? source[index] & 0xff
                : (source[2 * index] & 0xff) | ((source[2 * index + 1] & 0xff) << Byte.SIZE);
    }

    String name() {
        return name;
    }

    /** The line of the character at an offset; 0 if it is not known. */
    int lineAt(int offset) {
        int[] starts = lineStarts.get();
        if (starts == null || offset < 0 || offset >= starts[starts.length - 1]) {
            return 0;
        }
        int found = Arrays.binarySearch(starts, offset);
        return firstLine + (found < 0 ? -found - 2 : found);
    }

    @Override
    public List<Call> at(int position) {
        return UNNAMED.at(position);
    }
}
