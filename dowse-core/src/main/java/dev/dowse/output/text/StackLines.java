package dev.dowse.output.text;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes a stack, a frame on each line. A stack that comes again is not laid out again. */
final class StackLines {
    private static final int MOST_BYTES_KEPT = 8 << 20;
    private static final int BYTES_FOR_LINE = 100;
    private static final int BYTES_FOR_FRAME = 60;
    private static final String INDENT = " ".repeat(8);

    private final boolean colour;
    private final IdentityHashMap<Stack, byte[]> known = new IdentityHashMap<>();
    private final Map<Line, byte[]> lines = new HashMap<>();
    private final int[] seen = new int[1 << 12];
    private int bytesKept;

    /** All of a frame but its address, which differs from one process to the next. */
    private record Line(Frame frame) {
        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Line(Frame that)
                    && frame.offset() == that.offset()
                    && frame.inlined() == that.inlined()
                    && frame.line().equals(that.line())
                    && frame.function().equals(that.function())
                    && frame.object().equals(that.object())
                    && frame.file().equals(that.file());
        }

        /** A native frame's offset nearly tells it apart, and saves reading its names. */
        @Override
        public int hashCode() {
            int place = frame.offset() == 0 ? frame.function().hashCode() : (int) frame.offset();
            return 31 * place + frame.line().orElse(0);
        }
    }

    StackLines(boolean colour) {
        this.colour = colour;
    }

    /** Writes a stack's lines. Each starts with its line break. */
    void write(Stack stack, TextBuffer out) {
        byte[] whole = known.get(stack);
        if (whole == null) {
            if (bytesKept > MOST_BYTES_KEPT) {
                known.clear();
                lines.clear();
                bytesKept = 0;
            }
            // Most stacks of a short-lived process come once, and keeping them would only burden the collector.
            int identity = System.identityHashCode(stack);
            if (seen[identity & (seen.length - 1)] != identity) {
                seen[identity & (seen.length - 1)] = identity;
                layOut(stack, out);
                return;
            }
            TextBuffer fresh = new TextBuffer(colour);
            layOut(stack, fresh);
            whole = fresh.toBytes();
            bytesKept += whole.length + BYTES_FOR_FRAME * stack.frames().size();
            known.put(stack, whole);
        }
        out.put(whole);
    }

    private void layOut(Stack stack, TextBuffer out) {
        stack.kernelFrames().forEach(frame -> write(frame, out));
        stack.frames().forEach(frame -> write(frame, out));
        stack.cut()
                .ifPresent(reason -> out.ascii("\n" + INDENT)
                        .style(TextBuffer.Style.NOTE)
                        .text("<cut: " + reason + ">")
                        .plain());
    }

    private void write(Frame frame, TextBuffer out) {
        Line line = new Line(frame);
        byte[] bytes = lines.get(line);
        if (bytes == null) {
            TextBuffer fresh = new TextBuffer(colour);
            layOut(frame, fresh);
            bytes = fresh.toBytes();
            bytesKept += bytes.length + BYTES_FOR_LINE;
            lines.put(line, bytes);
        }
        out.put(bytes);
    }

    private static void layOut(Frame frame, TextBuffer out) {
        out.ascii("\n" + INDENT).text(frame.label()).style(TextBuffer.Style.FAINT);
        frame.source().ifPresent(source -> out.text(" at " + source));
        if (frame.inlined()) {
            out.ascii(" (inlined)");
        } else if (frame.function().isPresent()) {
            frame.module().ifPresent(module -> out.text(" (" + module + ")"));
        }
        out.plain();
    }
}
