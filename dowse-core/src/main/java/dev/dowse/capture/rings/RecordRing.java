package dev.dowse.capture.rings;

/** Framed records in the order in which they were sent, read by one thread. Positions count bytes, and only grow. */
public abstract sealed class RecordRing permits Ring, StagedRing {
    abstract long position();

    /** Where the records that have been reserved so far end. */
    abstract long end();

    /** Whether the record at a position is still being written. Nothing else of it may be read until it is not. */
    abstract boolean isBusy(long at);

    /** Prepares for a walk over a stretch of records. */
    void fetch(long from, long until) {}

    abstract long timeAt(long at);

    /** The size of the record at a position, with its frame and padding. */
    abstract int sizeAt(long at);

    /** Moves the records before {@code until} into a batch, and gives their room back to the writers. */
    abstract void moveTo(Batch batch, long until);
}
