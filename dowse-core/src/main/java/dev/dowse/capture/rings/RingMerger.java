package dev.dowse.capture.rings;

import dev.dowse.abi.Abi;
import java.util.Arrays;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Merges rings into one stream in which a record never comes before one that it followed.
 *
 * <p>A record's time is taken before it gets its place, so if A was sent before B began, then B's time is later than
 * that of A and of everything ahead of A in its ring. Taking the earliest head is therefore right, provided that A is
 * in sight. So the rings' ends are read twice: records before the first reading are due, and whatever they followed
 * is before the second.
 */
final class RingMerger {
    enum Result {
        /** Everything that was in the rings has been moved. */
        DONE,
        BATCH_FULL,
        /** A record is still being written. */
        WRITER_BUSY
    }

    private final RecordRing[] rings;
    private final List<StagedRing> staged;
    private final Ring last;
    private final long[] due;
    private final long[] visible;

    RingMerger(List<StagedRing> staged, List<Ring> ofKernel) {
        this.rings = Stream.concat(staged.stream(), ofKernel.stream()).toArray(RecordRing[]::new);
        this.staged = staged;
        this.last = ofKernel.getLast();
        this.due = new long[rings.length];
        this.visible = new long[rings.length];
    }

    /** Tells {@code onLastRing} the offset in the batch of each record that came from the last ring. */
    Result moveTo(Batch batch, IntConsumer onLastRing) {
        for (int i = 0; i < rings.length; i++) {
            due[i] = rings[i].end();
        }
        for (int i = 0; i < rings.length; i++) {
            visible[i] = rings[i].end();
        }
        for (int i = 0; i < rings.length; i++) {
            rings[i].fetch(rings[i].position(), Math.min(due[i], rings[i].position() + batch.room()));
        }
        while (anyDue()) {
            int earliest = -1;
            long earliestTime = Long.MAX_VALUE;
            long nextTime = Long.MAX_VALUE;
            for (int i = 0; i < rings.length; i++) {
                long head = rings[i].position();
                if (head == visible[i]) {
                    continue;
                }
                if (rings[i].isBusy(head)) {
                    return Result.WRITER_BUSY;
                }
                long time = rings[i].timeAt(head);
                nextTime = Math.min(nextTime, Math.max(time, earliestTime));
                if (time < earliestTime) {
                    earliest = i;
                    earliestTime = time;
                }
            }
            if (earliest == rings.length - 1 && !staged.isEmpty()) {
                if (isPreceded()) {
                    return Result.WRITER_BUSY;
                }
                nextTime = earliestTime;
            }
            int start = batch.size();
            if (!moveRun(earliest, nextTime, batch)) {
                return Result.BATCH_FULL;
            }
            for (int at = start; earliest == rings.length - 1 && at < batch.size(); at = batch.next(at)) {
                onLastRing.accept(at);
            }
        }
        return Result.DONE;
    }

    /** The calls that a process leaves open are reported before its exec or exit, but only then known to be so. */
    private boolean isPreceded() {
        long head = last.position();
        int type = last.typeAt(head);
        return (type == Abi.RECORD_EXEC || type == Abi.RECORD_EXIT)
                && staged.stream().anyMatch(ring -> ring.precedes(type, last.pidAt(head), last.timeAt(head)));
    }

    /** Gives a test that tells, from then on, whether all that the rings hold now has been moved. */
    BooleanSupplier watchPresent() {
        long[] ends = Arrays.stream(rings).mapToLong(RecordRing::end).toArray();
        return () -> IntStream.range(0, rings.length).allMatch(i -> rings[i].position() >= ends[i]);
    }

    private boolean anyDue() {
        for (int i = 0; i < rings.length; i++) {
            if (rings[i].position() < due[i]) {
                return true;
            }
        }
        return false;
    }

    /** Moves, in one copy, the records that come before any other ring's; false if not even one fits. */
    private boolean moveRun(int index, long untilTime, Batch batch) {
        RecordRing ring = rings[index];
        long start = ring.position();
        long end = start < due[index] ? due[index] : visible[index];
        long room = start + batch.room();
        long at = start;
        while (at < end && !ring.isBusy(at) && ring.timeAt(at) <= untilTime) {
            long next = at + ring.sizeAt(at);
            if (next > room) {
                break;
            }
            at = next;
        }
        ring.moveTo(batch, at);
        return at > start;
    }
}
