package dev.dowse.output.text;

import dev.dowse.event.stream.ValueSink;
import java.util.function.Consumer;

/** Values as the text format writes them, for a format that shows them to people too. */
public final class ValueText {
    private ValueText() {}

    public static String of(Consumer<ValueSink> writer) {
        TextBuffer text = new TextBuffer(false);
        writer.accept(new TextValues(text));
        return text.toString();
    }
}
