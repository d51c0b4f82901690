package dev.dowse.capture.rings;

import dev.dowse.event.Event;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.OptionalLong;
import java.util.Queue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;

/** The queue from the capture's threads to the one that decodes. It is bounded by the number of batches that exist. */
public final class Deliveries {
    /**
     * The most bytes in all batches: with the ring, room for a million syscalls while the decoder warms up. Batches are
     * made only as they are needed.
     */
    private static final int MAX_BYTES = 112 << 20;

    private static final int MOST_SPARE = 8;

    private final BlockingQueue<Delivery> queue = new LinkedBlockingQueue<>();
    private final BlockingQueue<Batch> spare = new LinkedBlockingQueue<>();

    /** The memory of the batches that a burst has left over. The next burst takes it, unless it has been collected. */
    private final Queue<WeakReference<byte[]>> surplus = new ArrayDeque<>();

    private final int most;
    private int unmade;
    private volatile boolean abandoned;
    private final AtomicLong taken = new AtomicLong();
    private final AtomicReference<@Nullable Throwable> failure = new AtomicReference<>();

    public Deliveries(long ringBytes) {
        most = Math.clamp(7 * ringBytes, 2 * Batch.CAPACITY, MAX_BYTES) / Batch.CAPACITY;
        unmade = most;
    }

    /**
     * An empty batch, which only the pump may ask for. Null if the decoder has them all and gives none back in time.
     */
    @Nullable
    Batch emptyBatch(int waitMillis) {
        for (; spare.size() > MOST_SPARE; unmade++) {
            surplus.add(new WeakReference<>(spare.remove().data().array()));
        }
        Batch batch = spare.poll();
        if (batch == null && unmade > 0) {
            unmade--;
            byte[] memory = surplus.isEmpty() ? null : surplus.remove().get();
            return memory == null ? new Batch() : new Batch(memory);
        }
        try {
            return batch != null ? batch : spare.poll(waitMillis, TimeUnit.MILLISECONDS);
        } catch (InterruptedException e) {
            throw new IllegalStateException("the thread that reads the rings was interrupted", e);
        }
    }

    /** The part of all batches that the decoder has not given back. Only the pump may ask. */
    public double partInUse() {
        return (double) (most - unmade - spare.size()) / most;
    }

    public void add(Delivery delivery) {
        queue.add(delivery);
    }

    /** Says that events may be missing at this point, and why. */
    public void gap(String reason) {
        add(new Delivery.Ready(new Event.Lost(reason, OptionalLong.empty())));
    }

    public boolean isEmpty() {
        return queue.isEmpty();
    }

    /** Whether a delivery of one kind has yet to be taken. */
    public boolean holds(Class<? extends Delivery> kind) {
        return queue.stream().anyMatch(kind::isInstance);
    }

    public Delivery take() throws InterruptedException {
        Delivery next = queue.take();
        taken.incrementAndGet();
        return next;
    }

    public long taken() {
        return taken.get();
    }

    /** One of the capture's threads cannot go on, so the trace is to end with the first such failure. */
    public void fail(Throwable cause) {
        failure.compareAndSet(null, cause);
    }

    public @Nullable Throwable failure() {
        return failure.get();
    }

    public void recycle(Batch batch) {
        batch.clear();
        spare.add(batch);
    }

    /** Says that no thread may be taking the deliveries any more, so the pump must not wait for room. */
    public void abandon() {
        abandoned = true;
    }

    boolean isAbandoned() {
        return abandoned;
    }
}
