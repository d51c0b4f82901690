package dev.dowse.event.stream;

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

/** Numbers the stacks of a summary or a profile. Stacks that differ only in their addresses get one number. */
public final class DistinctStacks {
    private static final int MOST_FRAMES_REMEMBERED = 1 << 15;

    /** Identifies a stack by the numbers of its frames, since comparing the frames themselves is slow. */
    private record Key(IntBuffer frames, Optional<String> cut, IntBuffer kernelFrames) {}

    private static final Key TOO_MANY =
            new Key(IntBuffer.allocate(0), Optional.of("too many different stacks"), IntBuffer.allocate(0));

    private final IdentityHashMap<Stack, Integer> seenStacks = new IdentityHashMap<>();
    private final IdentityHashMap<Frame, Integer> seenFrames = new IdentityHashMap<>();
    private final Map<Frame, Integer> frameNumbers = new HashMap<>();
    private final Map<Key, Integer> stackNumbers = new HashMap<>();
    private final List<Frame> frames = new ArrayList<>();
    private final List<Key> stacks = new ArrayList<>();
    private final int most;
    private int remembered;

    /** After {@code most} stacks, new ones share a number. */
    public DistinctStacks(int most) {
        this.most = most;
    }

    public int numberOf(Stack stack) {
        if (remembered > MOST_FRAMES_REMEMBERED) {
            seenStacks.clear();
            seenFrames.clear();
            remembered = 0;
        }
        return seenStacks.computeIfAbsent(stack, seen -> {
            remembered += seen.frames().size() + seen.kernelFrames().size() + 1;
            Key key = new Key(numbersOf(seen.frames()), seen.cut(), numbersOf(seen.kernelFrames()));
            return number(stacks.size() < most || stackNumbers.containsKey(key) ? key : TOO_MANY, stackNumbers, stacks);
        });
    }

    private IntBuffer numbersOf(List<Frame> some) {
        return IntBuffer.wrap(some.stream().mapToInt(this::numberOf).toArray());
    }

    private List<Frame> framesOf(IntBuffer numbers) {
        return Arrays.stream(numbers.array()).mapToObj(frames::get).toList();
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

    public Stack get(int number) {
        Key key = stacks.get(number);
        return new Stack(framesOf(key.frames()), key.cut(), framesOf(key.kernelFrames()));
    }
}
