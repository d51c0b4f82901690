package dev.dowse.output.ctf;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import java.io.IOException;
import java.nio.IntBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Defines each distinct frame and stack once in a piece, before its first use. Both are numbered from 0, and when they
 * have grown too many they start from 0 again.
 */
final class StackWriter {
    private static final int MOST_FRAMES_SEEN = 1 << 18;

    private record Key(IntBuffer frames, Optional<String> cut, IntBuffer kernelFrames) {}

    private final PieceWriter piece;

    // Comparing frames is slow, and most come again as the same object.
    private final IdentityHashMap<Stack, Integer> seenStacks = new IdentityHashMap<>();
    private final IdentityHashMap<Frame, Integer> seenFrames = new IdentityHashMap<>();

    private final Map<Key, Integer> stacks = new HashMap<>();
    private final Map<Frame, Integer> frames = new HashMap<>();
    private int framesSeen;
    private long weight;

    StackWriter(PieceWriter piece) {
        this.piece = piece;
    }

    /**
     * Starts the numbers again if they have grown too many. Call it only between events, since it can make their
     * numbers void.
     */
    void makeRoom() {
        if (weight > Layout.HEAVIEST_STACKS / 4) {
            stacks.clear();
            frames.clear();
            weight = 0;
        } else if (framesSeen <= MOST_FRAMES_SEEN) {
            return;
        }
        seenStacks.clear();
        seenFrames.clear();
        framesSeen = 0;
    }

    /** The number of a stack; negative for null. */
    int numberOf(@Nullable Stack stack) throws IOException {
        if (stack == null) {
            return -1;
        }
        Integer number = seenStacks.get(stack);
        if (number == null) {
            framesSeen += stack.frames().size() + stack.kernelFrames().size() + 1;
            Key key = new Key(numbersOf(stack.frames()), stack.cut(), numbersOf(stack.kernelFrames()));
            number = stacks.containsKey(key) ? stacks.get(key) : define(key);
            seenStacks.put(stack, number);
        }
        return number;
    }

    private IntBuffer numbersOf(List<Frame> some) throws IOException {
        IntBuffer numbers = IntBuffer.allocate(some.size());
        for (Frame frame : some) {
            Integer number = seenFrames.get(frame);
            if (number == null) {
                number = frames.containsKey(frame) ? frames.get(frame) : define(frame);
                seenFrames.put(frame, number);
            }
            numbers.put(number);
        }
        return numbers.flip();
    }

    private int define(Key stack) throws IOException {
        int number = stacks.size();
        stacks.put(stack, number);
        Encoder out = piece.begin(ClassKind.STACK);
        out.field("id").index(number);
        write(stack.frames(), out.field("frames"));
        write(stack.kernelFrames(), out.field("kernel_frames"));
        out.optional("cut", stack.cut());
        weight += Layout.weight(piece.add());
        return number;
    }

    private static void write(IntBuffer numbers, Encoder out) {
        out.beginArray(false);
        Arrays.stream(numbers.array()).forEach(out::index);
        out.endArray(false);
    }

    private int define(Frame frame) throws IOException {
        int number = frames.size();
        frames.put(frame, number);
        Encoder out = piece.begin(ClassKind.FRAME);
        out.field("id").index(number);
        out.field("address").pointer(frame.address());
        out.optional("function", frame.function());
        out.optional("object", frame.object());
        out.field("offset").register(frame.offset());
        out.field("function_offset").register(frame.functionOffset());
        out.optional("file", frame.file());
        frame.line().ifPresent(line -> out.field("line").signed(line));
        out.field("inlined").truth(frame.inlined());
        weight += Layout.weight(piece.add());
        return number;
    }
}
