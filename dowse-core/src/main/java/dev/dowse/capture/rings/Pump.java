package dev.dowse.capture.rings;

import dev.dowse.abi.Abi;
import dev.dowse.linux.sys.Epoll;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * The one thread that reads the rings. It never decodes and never waits for an output: when the queue is full it
 * leaves the rings to fill, and the kernel counts what does not fit.
 */
public final class Pump implements Runnable {
    public static final int TICK_MILLIS = 20;
    private static final long TICK_NANOS = TICK_MILLIS * 1_000_000L;
    private static final long SKIP_CHECK_NANOS = 100_000_000;
    private static final long WRITER_WAIT_NANOS = 50_000;

    /** What the pump asks of the capture that owns it. */
    public interface Owner {
        /** Whether the pump is to stop. The owner may decide so during this call. */
        boolean shouldStop();

        /** How long the pump may sleep now, unless the BPF programs wake it. */
        int idleMillis();

        /** Returns when tracing is off and no program is running. */
        void quiesce();

        void unbound(int firstProbe, int pid, int tid, int cause, int file);

        /** The programs that the kernel has skipped since the last call. */
        Set<Skipped> lookForSkips();

        /** Finds out again which processes are in scope, and binds their probes again. */
        void recoverProcesses();

        /**
         * Finds the threads that are waiting already. {@code drain} empties the rings, and is false if nobody reads
         * them any more.
         */
        void sweepFirst(BooleanSupplier drain);

        /** Does what is due every few milliseconds, such as announcing what has been open for long. */
        void tick();

        /** Reports what is still open at the end. */
        void sweepLast(BooleanSupplier drain);

        /** Ends the additions, and lets the sources send their last records. */
        void sendLast();

        void mapped(ByteBuffer data, int at, int length);

        /** A process in scope has executed a program. */
        void executed(int pid, long cgroup);

        void madeCgroup(ByteBuffer data, int at);

        void finishSources();
    }

    private final Shared shared;
    private final Deliveries deliveries;
    private final RingMerger rings;
    private final Epoll epoll;
    private final Owner owner;

    private final Queue<Delivery> waiting = new ConcurrentLinkedQueue<>();
    private final CompletableFuture<Boolean> beginning = new CompletableFuture<>();
    private @Nullable Batch batch;
    private long lossesMarked;
    private long noticesLost;

    public Pump(
            Shared shared, Deliveries deliveries, List<StagedRing> staged, List<Ring> rings, Epoll epoll, Owner owner) {
        this.shared = shared;
        this.deliveries = deliveries;
        this.rings = new RingMerger(staged, rings);
        this.epoll = epoll;
        this.owner = owner;
    }

    /** Delivers something after all that the rings hold now, unless the trace ends first. Any thread may call it. */
    public void afterRecords(Delivery delivery) {
        waiting.add(delivery);
        epoll.wake();
    }

    /**
     * Returns once the threads that were already waiting have been found, since one that wakes before that loses its
     * wait. If they are too many for the queue, it returns when that is full: nobody decodes yet.
     */
    public void awaitBeginning() {
        beginning.join();
    }

    @Override
    public void run() {
        try {
            owner.sweepFirst(this::drainUntilEmpty);
            beginning.complete(true);
            follow();
            owner.quiesce();
            drainUntilEmpty();
            owner.sendLast();
            drainUntilEmpty();
            owner.sweepLast(this::drainUntilEmpty);
            publish();
            if (deliveries.isAbandoned()) {
                deliveries.gap("the tracer was closed before its last events were taken");
            }
        } catch (RuntimeException | Error e) {
            deliveries.fail(e);
            beginning.complete(false);
        }
        try {
            shared.set(Abi.Shared.ACTIVE, 0);
            owner.finishSources();
        } catch (RuntimeException e) {
            deliveries.fail(e);
        } finally {
            deliveries.add(new Delivery.End(deliveries.failure()));
        }
    }

    private void follow() {
        long lastSweep = System.nanoTime() - TICK_NANOS;
        long lastSkipCheck = System.nanoTime();
        while (deliveries.failure() == null && !owner.shouldStop()) {
            if (System.nanoTime() - lastSkipCheck >= SKIP_CHECK_NANOS) {
                reportSkips();
                lastSkipCheck = System.nanoTime();
            }
            if (System.nanoTime() - lastSweep >= TICK_NANOS) {
                lastSweep = System.nanoTime();
                owner.tick();
            }
            deliverWaiting();
            if (drain()) {
                // A decoder that is behind gets full batches.
                if (deliveries.isEmpty()) {
                    publish();
                }
                shared.set(Abi.Shared.READER_SLEEPS, 1);
                epoll.await(owner.idleMillis());
                shared.set(Abi.Shared.READER_SLEEPS, 0);
            }
        }
    }

    private void reportSkips() {
        Set<Skipped> skipped = owner.lookForSkips();
        if (skipped.isEmpty()) {
            return;
        }
        publishPresent();
        skipped.forEach(each -> deliveries.gap(each.reason));
        if (skipped.stream().anyMatch(Skipped::hidesMappings)) {
            forgetMappings();
        }
        if (skipped.contains(Skipped.PROCESSES)) {
            owner.recoverProcesses();
        }
    }

    /**
     * The decoder forgets the mappings first, so that the unwind rules that it caches from now on come from a fresh
     * look.
     */
    private void forgetMappings() {
        deliveries.add(new Delivery.MissedMappings());
        shared.set(Abi.Shared.MAPPINGS_MISSED, shared.getInt(Abi.Shared.MAPPINGS_MISSED) + 1);
    }

    private void deliverWaiting() {
        for (Delivery next; (next = waiting.poll()) != null; ) {
            publishPresent();
            deliveries.add(next);
        }
    }

    /** Delivers all that the rings hold now. */
    private void publishPresent() {
        BooleanSupplier isMoved = rings.watchPresent();
        do {
            drain();
        } while (!isMoved.getAsBoolean() && !deliveries.isAbandoned());
        publish();
    }

    /** Drains the rings until they are empty. Returns false if the deliveries have been abandoned. */
    private boolean drainUntilEmpty() {
        while (!deliveries.isAbandoned()) {
            if (drain()) {
                return true;
            }
        }
        return false;
    }

    /** Takes one step of draining the rings; true if it left the rings empty. */
    private boolean drain() {
        if (batch == null) {
            batch = deliveries.emptyBatch(TICK_MILLIS);
        }
        Batch current = batch;
        if (current == null) {
            beginning.complete(false);
            return false;
        }
        // The counts are read first: these losses happened before whatever the rings are found to hold, or among it.
        long lost = shared.getLong(Abi.Shared.LOST_TOTAL);
        long notices = shared.getLong(Abi.Shared.LOST_NOTICES);

        RingMerger.Result result = rings.moveTo(
                current, frame -> inspectNotice(current.data(), frame + Batch.FRAME, current.length(frame)));
        if (result == RingMerger.Result.WRITER_BUSY) {
            LockSupport.parkNanos(WRITER_WAIT_NANOS);
            return false;
        }
        if (result == RingMerger.Result.BATCH_FULL || (lost != lossesMarked && !current.appendLossMark(lost))) {
            publish();
            return false;
        }
        lossesMarked = lost;
        if (notices != noticesLost) {
            publish();
            deliveries.gap(
                    (notices - noticesLost) + " forks, execs, exits, signals or mappings did not fit in their buffer");
            noticesLost = notices;
            forgetMappings();
        }
        return true;
    }

    private void inspectNotice(ByteBuffer data, int at, int length) {
        switch (data.get(at + Abi.Header.TYPE) & ~Abi.WITH_CONTEXT) {
            case Abi.RECORD_MAPPING -> owner.mapped(data, at, length);
            case Abi.RECORD_EXEC ->
                owner.executed(
                        data.getInt(at + Abi.Header.PID), Integer.toUnsignedLong(data.getInt(at + Abi.Life.STATUS)));
            case Abi.RECORD_CGROUP -> owner.madeCgroup(data, at);
            case Abi.RECORD_UNBOUND ->
                owner.unbound(
                        data.getInt(at + Abi.Life.AMOUNT),
                        data.getInt(at + Abi.Header.PID),
                        data.getInt(at + Abi.Header.TID),
                        data.getInt(at + Abi.Life.STATUS),
                        data.getInt(at + Abi.Life.OTHER));
            default -> {}
        }
    }

    private void publish() {
        if (batch != null && batch.size() > 0) {
            batch.seal(shared.losses());
            deliveries.add(batch);
            batch = null;
        }
    }
}
