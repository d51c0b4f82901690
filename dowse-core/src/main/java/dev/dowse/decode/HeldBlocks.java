package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.stage.leaks.LeakFinder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;

/** Names the blocks that the BPF programs hold, for the stage that looks for leaks. It keeps their stacks by id. */
final class HeldBlocks {
    private static final class Known {
        final Stack stack;

        /** The last reading of the blocks for which the stack was needed. */
        int needed;

        Known(Stack stack, int needed) {
            this.stack = stack;
            this.needed = needed;
        }
    }

    private final Map<Long, Known> stacks = new HashMap<>();

    /** The ids that the BPF programs may use again without sending their stacks. */
    private final long[] told = new long[Abi.BLOCK_STACK_SLOTS];

    private final LeakFinder finder;
    private int readings;

    /** A block that was taken by this time may have been given back unseen. */
    private long doubtedUntil;

    HeldBlocks(LeakFinder finder) {
        this.finder = finder;
    }

    private static int slotOf(long id) {
        return (int) ((id >>> 1) % Abi.BLOCK_STACK_SLOTS);
    }

    void stack(long id, Stack stack) {
        stacks.put(id, new Known(stack, readings));
        if ((id & Abi.ID_SINGLE_USE) == 0) {
            told[slotOf(id)] = id;
        }
    }

    /** {@code nanos} is no earlier than the loss. */
    void noteLoss(Event.Lost loss, long nanos) {
        if (LossCounter.mayHideSyscall(loss)) {
            finder.doubtSyscalls();
        }
        if (LossCounter.mayHideRelease(loss)) {
            doubtedUntil = Math.max(doubtedUntil, nanos);
        }
    }

    void add(Delivery.Blocks blocks, long untilNanos) throws IOException {
        readings++;
        ByteBuffer values = blocks.values();
        for (int index = 0; index < values.limit() / Abi.Block.BYTES; index++) {
            int at = index * Abi.Block.BYTES;
            Known known = stacks.get(values.getLong(at + Abi.Block.STACK));
            long time = values.getLong(at + Abi.Block.TIME);
            if (known != null) {
                known.needed = readings;
            }
            if (blocks.isDue()) {
                finder.addBlock(
                        (int) blocks.keys().getLong(index * Abi.BlockKey.BYTES + Abi.BlockKey.PID),
                        known == null ? EventStacks.NOT_TAKEN : known.stack,
                        values.getLong(at + Abi.Block.SIZE),
                        time,
                        time <= doubtedUntil);
            }
        }
        // A stack is sent as its allocation begins, so its block may first be in the reading after the next.
        stacks.entrySet().removeIf(known -> {
            if (told[slotOf(known.getKey())] == known.getKey()) {
                known.getValue().needed = readings;
            }
            return readings - known.getValue().needed > 1;
        });
        blocks.descriptors().forEach(finder::endWith);
        if (blocks.isDue()) {
            finder.report(untilNanos, blocks.last());
        }
    }
}
