package dev.dowse.output.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import java.util.IdentityHashMap;

/** Writes a stack, a frame on each line. A stack that comes again is not laid out again. */
final class StackLines {
    private static final int MOST_BYTES_KEPT = 8 << 20;
    private static final String INDENT = " ".repeat(8);

    private final boolean colour;
    private final IdentityHashMap<Stack, byte[]> known = new IdentityHashMap<>();
    private int bytesKept;

    StackLines(boolean colour) {
        this.colour = colour;
    }

    /** Writes a stack's lines. Each starts with its line break. */
    void write(Stack stack, TextBuffer out) {
        byte[] lines = known.get(stack);
        if (lines == null) {
            lines = layOut(stack);
            bytesKept += lines.length;
            if (bytesKept > MOST_BYTES_KEPT) {
                known.clear();
                bytesKept = 0;
            }
            known.put(stack, lines);
        }
        out.put(lines);
    }

    private byte[] layOut(Stack stack) {
        TextBuffer out = new TextBuffer(colour);
        stack.kernelFrames().forEach(frame -> write(frame, out));
        stack.frames().forEach(frame -> write(frame, out));
        stack.cut()
                .ifPresent(reason -> out.ascii("\n" + INDENT)
                        .style(TextBuffer.Style.NOTE)
                        .text("<cut: " + reason + ">")
                        .plain());
        return out.toString().getBytes(UTF_8);
    }

    private static void write(Frame frame, TextBuffer out) {
        out.ascii("\n" + INDENT).text(frame.label()).style(TextBuffer.Style.FAINT);
        frame.file()
                .ifPresent(file -> out.text(" at " + file.substring(file.lastIndexOf('/') + 1)
                        + (frame.line().isPresent() ? ":" + frame.line().getAsInt() : "")));
        if (frame.inlined()) {
            out.ascii(" (inlined)");
        } else if (frame.function().isPresent()) {
            frame.module().ifPresent(module -> out.text(" (" + module + ")"));
        }
        out.plain();
    }
}
