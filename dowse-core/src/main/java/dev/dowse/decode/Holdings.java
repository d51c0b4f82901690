package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.capture.rings.Delivery;
import dev.dowse.decode.wire.Chunks;
import dev.dowse.decode.wire.Descriptions;
import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.stream.Label;
import dev.dowse.stage.leaks.Held;
import dev.dowse.stage.leaks.LeakFinder;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Names the blocks, mappings and descriptors that the BPF programs have found held, for the stage that looks for leaks.
 * It keeps their stacks by id.
 */
final class Holdings {
    private static final class Known {
        final Stack stack;

        /** The last reading for which the stack was needed. */
        int needed;

        Known(Stack stack, int needed) {
            this.stack = stack;
            this.needed = needed;
        }
    }

    private final Map<Long, Known> stacks = new HashMap<>();

    /** The ids that the BPF programs may use again without sending their stacks. */
    private final long[] told = new long[Abi.TAKER_SLOTS];

    /** When each process last called exec. */
    private final Map<Integer, Long> execs = new HashMap<>();

    private final Chunks description = new Chunks();
    private final LeakFinder finder;
    private int readings;
    private boolean hasLosses;

    /** What was taken by this time may have been given back unseen. */
    private long doubtedUntil;

    Holdings(LeakFinder finder) {
        this.finder = finder;
    }

    private static int slotOf(long id) {
        return (int) ((id >>> 1) % Abi.TAKER_SLOTS);
    }

    void stack(long id, Stack stack) {
        stacks.put(id, new Known(stack, readings));
        if ((id & Abi.ID_SINGLE_USE) == 0) {
            told[slotOf(id)] = id;
        }
    }

    /** {@code nanos} is no earlier than the loss. */
    void noteLoss(Event.Lost loss, long nanos) {
        hasLosses = true;
        if (LossCounter.mayHideRelease(loss)) {
            doubtedUntil = Math.max(doubtedUntil, nanos);
        }
    }

    void add(Delivery.Holdings reading, long untilNanos) throws IOException {
        readings++;
        noteExecs(reading.mappings());
        addMappings(reading);
        addBlocks(reading);
        addDescriptors(reading, untilNanos);
        // A stack is sent as its allocation begins, so its block may first be in the reading after the next.
        stacks.entrySet().removeIf(known -> {
            if (told[slotOf(known.getKey())] == known.getKey()) {
                known.getValue().needed = readings;
            }
            return readings - known.getValue().needed > 1;
        });
        if (reading.isDue()) {
            finder.report(untilNanos, reading.last());
        }
    }

    private static int keyField(Delivery.Table table, int index, int field) {
        return table.keys().getInt(index * Abi.HoldingKey.BYTES + field);
    }

    /** Reads the {@code struct taking} with which a value starts. Empty if it has been given back, or ended by an exec. */
    private Optional<Held> held(Delivery.Table table, int index, int at, long bytes) {
        long time = table.values().getLong(at + Abi.Taking.TIME);
        if (time <= execs.getOrDefault(keyField(table, index, Abi.HoldingKey.PID), 0L)) {
            return Optional.empty();
        }
        Known known = stacks.get(table.values().getLong(at + Abi.Taking.STACK));
        if (known != null) {
            known.needed = readings;
        }
        Stack stack = known == null ? EventStacks.NOT_TAKEN : known.stack;
        return Optional.of(new Held(stack, time, bytes, "", time <= doubtedUntil));
    }

    private void noteExecs(Delivery.Table mappings) {
        for (int index = 0; index < mappings.count(); index++) {
            if (keyField(mappings, index, Abi.HoldingKey.LEVEL) == Abi.LEVEL_OF_EXEC) {
                execs.put(
                        keyField(mappings, index, Abi.HoldingKey.PID),
                        mappings.values().getLong(index * Abi.HeldMapping.BYTES + Abi.Taking.TIME));
            }
        }
    }

    private void addMappings(Delivery.Holdings reading) {
        Delivery.Table table = reading.mappings();
        ByteBuffer values = table.values();
        for (int index = 0; index < table.count(); index++) {
            int at = index * Abi.HeldMapping.BYTES;
            if (keyField(table, index, Abi.HoldingKey.LEVEL) < Abi.LEVEL_OF_REGIONS) {
                long bytes = values.getLong(at + Abi.HeldMapping.END) - values.getLong(at + Abi.HeldMapping.START);
                held(table, index, at, bytes).filter(_ -> reading.isDue()).ifPresent(finder::addMapping);
            }
        }
    }

    private void addBlocks(Delivery.Holdings reading) {
        Delivery.Table table = reading.blocks();
        for (int index = 0; index < table.count(); index++) {
            int at = index * Abi.Block.BYTES;
            held(table, index, at, table.values().getLong(at + Abi.Block.SIZE))
                    .filter(_ -> reading.isDue())
                    .ifPresent(finder::addBlock);
        }
    }

    private void addDescriptors(Delivery.Holdings reading, long untilNanos) {
        Delivery.Table table = reading.descriptors();
        Map<Integer, Map<Integer, Held>> processes = new HashMap<>();
        Map<Integer, Set<Integer>> unexplained = new HashMap<>();
        reading.newDescriptors().forEach((pid, numbers) -> {
            if (!hasLosses && !execs.containsKey(pid)) {
                unexplained.put(pid, new HashSet<>(numbers));
                processes.put(pid, new HashMap<>());
            }
        });
        for (int index = 0; index < table.count(); index++) {
            int at = index * Abi.HeldDescriptor.BYTES;
            int pid = keyField(table, index, Abi.HoldingKey.PID);
            int number = keyField(table, index, Abi.HoldingKey.NUMBER);
            Optional.ofNullable(unexplained.get(pid)).ifPresent(numbers -> numbers.remove(number));
            held(table, index, at, 0)
                    .filter(_ -> reading.isDue())
                    .ifPresent(held -> processes
                            .computeIfAbsent(pid, _ -> new HashMap<>())
                            .put(number, held.named(nameAt(table.values(), at))));
        }
        processes.forEach((pid, descriptors) -> {
            // A process has moved on since the reading of an interval.
            if (reading.last()) {
                finder.reconcile(pid, descriptors, unexplained.getOrDefault(pid, Set.of()), untilNanos);
            }
            finder.addDescriptors(descriptors.values());
        });
    }

    /** A socket that was connected is named by its kind and its peer, so that those with one peer are counted together. */
    private String nameAt(ByteBuffer values, int at) {
        int data = at + Abi.HeldDescriptor.DATA;
        description.clear();
        description.add(values, data, data + Abi.Chunk.BYTES + values.getChar(data + Abi.Chunk.SIZE));
        description.select(0);
        String name = Optional.ofNullable(Descriptions.name(description))
                .map(Label::text)
                .orElse("");
        return Descriptions.address(
                        values, data + Abi.HELD_PEER_OFFSET, values.getInt(at + Abi.HeldDescriptor.PEER_SIZE))
                .map(peer -> name.replaceFirst("(?s):\\[.*", "") + " to " + peer)
                .orElse(name);
    }
}
