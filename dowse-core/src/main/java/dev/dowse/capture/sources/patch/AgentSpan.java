package dev.dowse.capture.sources.patch;

import dev.dowse.abi.Abi;
import dev.dowse.capture.rings.StagedRing;
import java.nio.ByteBuffer;

/** A private copy of a {@code struct patch_span}, which the process can no longer change. It is used again and again. */
final class AgentSpan {
    private static final int ITEM_BYTES = Abi.Item.BYTES + Long.BYTES;

    private final ByteBuffer bytes = RemoteMemory.wrap(new byte[Abi.PatchSpan.BYTES]);
    private final int room;

    /** What tells one call from all others. */
    record Identity(int probe, long frame, long start) {}

    AgentSpan(AreaLayout layout) {
        this.room = layout.values();
    }

    void read(ByteBuffer area, int at) {
        area.get(at, bytes.array(), 0, Abi.PatchSpan.VALUES + room * Long.BYTES);
    }

    int probe() {
        return bytes.getInt(Abi.PatchSpan.ID);
    }

    int tid() {
        return bytes.getInt(Abi.PatchSpan.TID);
    }

    long start() {
        return bytes.getLong(Abi.PatchSpan.START);
    }

    long end() {
        return bytes.getLong(Abi.PatchSpan.END);
    }

    int outcome() {
        return bytes.get(Abi.PatchSpan.OUTCOME);
    }

    Identity identity() {
        return new Identity(probe(), bytes.getLong(Abi.PatchSpan.FRAME), start());
    }

    /** Whether the agent can have written this. Its time is checked apart, and so is its probe. */
    boolean isSound() {
        int count = bytes.get(Abi.PatchSpan.COUNT);
        return tid() > 0 && tid() < Abi.PID_LIMIT && start() > 0 && start() <= end() && count >= 0 && count <= room;
    }

    void end(int outcome, long time) {
        bytes.put(Abi.PatchSpan.OUTCOME, (byte) outcome).putLong(Abi.PatchSpan.END, Math.max(time, start()));
    }

    /** Adds the record that the BPF programs would have sent, and gives it with only its header left to be completed. */
    ByteBuffer addTo(StagedRing ring, int flags) {
        int count = bytes.get(Abi.PatchSpan.COUNT);
        ByteBuffer record = ring.add(Abi.Span.BYTES + count * ITEM_BYTES);
        int at = record.position();
        record.putShort(at + Abi.Header.CPU, bytes.getShort(Abi.PatchSpan.CPU))
                .putLong(at + Abi.Span.START, start())
                .putInt(at + Abi.Span.ID, probe())
                .put(at + Abi.Span.OUTCOME, (byte) outcome())
                .put(at + Abi.Span.FLAGS, (byte) flags)
                .putShort(at + Abi.Span.DATA_SIZE, (short) (count * ITEM_BYTES))
                .putLong(at + Abi.Span.ARGS + Abi.Call.FRAME, bytes.getLong(Abi.PatchSpan.FRAME));
        for (int i = 0; i < count; i++) {
            int item = at + Abi.Span.BYTES + i * ITEM_BYTES;
            record.putShort(item + Abi.Item.SIZE, (short) Long.BYTES)
                    .putShort(item + Abi.Item.STATUS, bytes.get(Abi.PatchSpan.STATUSES + i))
                    .putLong(item + Abi.Item.BYTES, bytes.getLong(Abi.PatchSpan.VALUES + i * Long.BYTES));
        }
        return record;
    }
}
