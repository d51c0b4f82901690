package dev.dowse.decode.stack;

import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.abi.Abi;
import dev.dowse.e2e.fuzz.Fuzzer;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.linux.proc.Task;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.stream.IntStream;

/**
 * The registers and the copy of a stack, which the target chooses, in the code that this JVM maps. A stack that is not
 * whole counts as refused.
 */
public final class StackFuzzer implements Fuzzer {
    private static final int REGISTERS = 17;
    private static final int SP = 7;
    private static final int WORDS = 256;
    private static final int MOST_FRAMES = 100;
    private static final long BASE = 0x7ffc_0000_0000L;

    // An input is the same in each run, where addresses are not. So the low bits of each word say what it stands for.
    private static final int IN_CODE = 0;
    private static final int IN_STACK = 1;
    private static final int KINDS = 3;

    private final Task self = Task.self();
    private final List<Task.Code> code = self.code().stream()
            .filter(mapped -> mapped.path().matches(".*/(libc\\.so|ld-linux|libz|libjli).*|\\[vdso]"))
            .toList();
    private final Stacks stacks = new Stacks(
            new MappedFiles(),
            new UnwindRuleCache(),
            new Stacks.Options(MOST_FRAMES, false, List.of(), false, _ -> List.of(), System::nanoTime),
            _ -> {});

    @Override
    public List<byte[]> seeds() {
        SplittableRandom random = new SplittableRandom(1);
        return IntStream.range(0, 2000)
                .mapToObj(_ -> randomInput(random))
                .filter(this::accepts)
                .limit(20)
                .toList();
    }

    private static byte[] randomInput(SplittableRandom random) {
        ByteBuffer input = ByteBuffer.allocate((REGISTERS + WORDS) * Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
        while (input.hasRemaining()) {
            input.putLong((random.nextLong() & ~KINDS) | (random.nextInt(4) == 0 ? IN_STACK : IN_CODE));
        }
        return input.putLong(SP * Long.BYTES, IN_STACK).array();
    }

    private long meaningOf(long word) {
        Task.Code mapped = code.get((int) (word >> 2 & 63) % code.size());
        return switch ((int) word & KINDS) {
            case IN_CODE -> mapped.start() + (word >>> 8) % (mapped.end() - mapped.start());
            case IN_STACK -> BASE + (word >>> 8) % WORDS * Long.BYTES;
            default -> word >> 2;
        };
    }

    @Override
    public boolean hasOffsets() {
        return true;
    }

    @Override
    public boolean accepts(byte[] input) {
        int words = input.length / Long.BYTES - REGISTERS;
        if (words < 0) {
            return false;
        }
        ByteBuffer given = ByteBuffer.wrap(input).order(ByteOrder.LITTLE_ENDIAN);
        ByteBuffer record = ByteBuffer.allocate(Abi.Stack.BYTES + words * Long.BYTES)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putInt(Abi.Header.PID, self.id())
                .putLong(Abi.Stack.START, BASE)
                .putInt(Abi.Stack.SIZE, words * Long.BYTES);
        for (int i = 0; i < REGISTERS + words; i++) {
            int at = i < REGISTERS
                    ? Abi.Stack.REGISTERS + i * Long.BYTES
                    : Abi.Stack.BYTES + (i - REGISTERS) * Long.BYTES;
            record.putLong(at, meaningOf(given.getLong()));
        }
        Stack stack = stacks.read(record, 0);
        assertThat(stack.frames())
                .hasSizeLessThanOrEqualTo(MOST_FRAMES)
                .extracting(Frame::object)
                .noneMatch(Optional::isEmpty);
        assertThat(stack.frames().isEmpty() && stack.cut().isEmpty())
                .as("it is empty, and says nothing")
                .isFalse();
        return stack.cut().isEmpty();
    }
}
