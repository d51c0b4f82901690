package dev.dowse.capture.sources.patch;

import dev.dowse.arch.Architecture;
import dev.dowse.arch.Patcher.Position;
import dev.dowse.linux.proc.Task;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * Where the threads of a stopped process will go on, apart from return addresses.
 *
 * @param interrupted where signals have interrupted them. The frame of a handler that has returned can be among these.
 */
record Whereabouts(List<Position> present, List<Position> interrupted) {
    /** How far a signal's handler is taken to have gone down its stack, at most. */
    private static final int DEEPEST_HANDLER = 1 << 20;

    private static final int MOST_STACKS = 8;

    static Whereabouts in(StoppedProcess stopped) {
        NavigableMap<Long, Long> ends = new TreeMap<>();
        for (Task.Code mapping : stopped.thread().data()) {
            ends.put(mapping.start(), mapping.end());
        }
        List<Position> present = stopped.threads().stream()
                .map(thread -> thread.registers().position())
                .toList();
        List<Position> interrupted = new ArrayList<>();
        for (Position position : present) {
            // A handler can have a stack of its own, and then its frame leads to the thread's.
            List<Long> stacks = new ArrayList<>(List.of(position.stack()));
            for (int i = 0; i < Math.min(stacks.size(), MOST_STACKS); i++) {
                long start = stacks.get(i) & -Long.BYTES;
                Map.Entry<Long, Long> mapping = ends.floorEntry(start);
                int size = mapping == null ? 0 : Math.clamp(mapping.getValue() - start, 0, DEEPEST_HANDLER);
                ByteBuffer stack = stopped.memory().read(start, size).orElse(ByteBuffer.allocate(0));
                for (Position found : Architecture.HOST.patcher().interruptedIn(stack)) {
                    interrupted.add(found);
                    if (found.stack() < start || found.stack() >= start + size) {
                        stacks.add(found.stack());
                    }
                }
            }
        }
        return new Whereabouts(present, interrupted);
    }

    List<Position> all() {
        List<Position> all = new ArrayList<>(present);
        all.addAll(interrupted);
        return all;
    }
}
