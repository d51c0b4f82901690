package dev.dowse.export.otlp;

import com.google.protobuf.ByteString;
import dev.dowse.export.model.Resource;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;

/**
 * The bounded queue of one signal. Adding never waits: when the queue is full, its oldest items are dropped. Every item
 * that is added ends in the {@link Receipts} exactly once.
 */
final class Outbox {
    private static final int MOST_BYTES = 8 << 20;
    private static final int MOST_BYTES_IN_BATCH = 1 << 20;

    /**
     * Something that has been encoded.
     *
     * @param resource present if the bytes are one item of that resource; otherwise they are a whole request
     * @param count how many spans, data points or profiles they hold
     */
    record Item(Optional<Resource> resource, ByteString bytes, int count) {}

    /** How many items may wait, how many go in one request, and how long the first waits for more. */
    record Limits(int queue, int batch, Duration delay) {}

    private final Limits limits;
    private final Receipts receipts;
    private final Deque<Item> queue = new ArrayDeque<>();
    private long bytes;
    private long firstAdded;

    /** The count of the batch that has been taken and not settled. */
    private long taken;

    private boolean isClosing;
    private long deadline;
    private boolean isClosed;

    Outbox(Limits limits, Receipts receipts) {
        this.limits = limits;
        this.receipts = receipts;
    }

    synchronized void add(Item item) {
        if (isClosing) {
            receipts.dropped(Receipts.Reason.SHUTDOWN, item.count);
            return;
        }
        while (!queue.isEmpty() && (queue.size() >= limits.queue || bytes + item.bytes.size() > MOST_BYTES)) {
            receipts.dropped(Receipts.Reason.QUEUE_FULL, remove().count);
        }
        firstAdded = queue.isEmpty() ? System.nanoTime() : firstAdded;
        queue.add(item);
        bytes += item.bytes.size();
        if (queue.size() == 1 || hasBatch()) {
            notifyAll();
        }
    }

    private Item remove() {
        Item item = queue.remove();
        bytes -= item.bytes.size();
        return item;
    }

    private boolean hasBatch() {
        return queue.size() >= limits.batch || bytes >= MOST_BYTES_IN_BATCH;
    }

    /** Waits for a batch, which is then to be settled. It is empty when no more will come. */
    synchronized List<Item> take() throws InterruptedException {
        while (!isClosing && !hasBatch()) {
            long left = firstAdded + limits.delay.toNanos() - System.nanoTime();
            if (queue.isEmpty()) {
                wait();
            } else if (left > 0) {
                TimeUnit.NANOSECONDS.timedWait(this, left);
            } else {
                break;
            }
        }
        List<Item> batch = new ArrayList<>();
        for (long before = bytes;
                !queue.isEmpty() && batch.size() < limits.batch && before - bytes < MOST_BYTES_IN_BATCH; ) {
            batch.add(remove());
            taken += batch.getLast().count;
        }
        return batch;
    }

    /** Counts the batch that was taken last: up to {@code dropped} of it for that reason, and the rest as sent. */
    synchronized void settle(long dropped, Receipts.Reason reason) {
        long lost = Math.clamp(dropped, 0, taken);
        receipts.dropped(reason, lost);
        receipts.sent(taken - lost);
        taken = 0;
    }

    /**
     * Waits until a time of {@link System#nanoTime}, or with {@code mayHurry} only until the closing begins. False if
     * the queue will be closed by then.
     */
    synchronized boolean pauseUntil(long time, boolean mayHurry) throws InterruptedException {
        boolean wasClosing = isClosing;
        while (!isClosed && time - System.nanoTime() > 0 && !(mayHurry && isClosing && !wasClosing)) {
            if (isClosing && time - deadline >= 0) {
                return false;
            }
            TimeUnit.NANOSECONDS.timedWait(this, time - System.nanoTime());
        }
        return !isClosed;
    }

    synchronized boolean isClosing() {
        return isClosing;
    }

    /** Takes no more items, and has those that wait sent at once. They have this long. */
    synchronized void beginClosing(Duration patience) {
        isClosing = true;
        deadline = System.nanoTime() + patience.toNanos();
        notifyAll();
    }

    /** Waits until all has been settled, but not beyond the closing's deadline, nor for longer than {@code most}. */
    synchronized void awaitClosed(Duration most) throws InterruptedException {
        long end = System.nanoTime() + Math.min(most.toNanos(), deadline - System.nanoTime());
        while (!isClosed && end - System.nanoTime() > 0) {
            TimeUnit.NANOSECONDS.timedWait(this, end - System.nanoTime());
        }
    }

    /** Drops whatever is left, with a batch that is under way. */
    synchronized void close() {
        isClosing = isClosed = true;
        while (!queue.isEmpty()) {
            taken += remove().count;
        }
        settle(taken, Receipts.Reason.SHUTDOWN);
        notifyAll();
    }
}
