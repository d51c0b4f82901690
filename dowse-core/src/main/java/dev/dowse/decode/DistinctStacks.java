package dev.dowse.decode;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import java.nio.IntBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Numbers the stacks of a summary. Those that differ only in their addresses get one number. */
final class DistinctStacks {
    private static final int MOST_FRAMES_REMEMBERED = 1 << 20;

    /** By the numbers of its frames, since comparing the frames themselves is slow. */
    private record Key(IntBuffer frames, Optional<String> cut, List<Frame> kernelFrames) {}

    private final IdentityHashMap<Stack, Integer> seenStacks = new IdentityHashMap<>();
    private final IdentityHashMap<Frame, Integer> seenFrames = new IdentityHashMap<>();
    private final Map<Frame, Integer> frameNumbers = new HashMap<>();
    private final Map<Key, Integer> stackNumbers = new HashMap<>();
    private final List<Frame> frames = new ArrayList<>();
    private final List<Key> stacks = new ArrayList<>();
    private int remembered;

    int numberOf(Stack stack) {
        if (remembered > MOST_FRAMES_REMEMBERED) {
            seenStacks.clear();
            seenFrames.clear();
            remembered = 0;
        }
        return seenStacks.computeIfAbsent(stack, seen -> {
            remembered += seen.frames().size() + 1;
            IntBuffer numbers = IntBuffer.wrap(
                    seen.frames().stream().mapToInt(this::numberOf).toArray());
            return number(new Key(numbers, seen.cut(), seen.kernelFrames()), stackNumbers, stacks);
        });
    }

    private int numberOf(Frame frame) {
        return seenFrames.computeIfAbsent(frame, seen -> number(seen.generalised(), frameNumbers, frames));
    }

    private static <T> int number(T value, Map<T, Integer> numbers, List<T> all) {
        return numbers.computeIfAbsent(value, added -> {
            all.add(added);
            return all.size() - 1;
        });
    }

    Stack get(int number) {
        Key key = stacks.get(number);
        return new Stack(
                Arrays.stream(key.frames().array()).mapToObj(frames::get).toList(), key.cut(), key.kernelFrames());
    }
}
