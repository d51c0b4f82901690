package dev.dowse.arch;

/** A thread's registers at one frame of its stack, as an unwinder changes them from frame to frame. */
public class FrameState {
    /** The general registers by DWARF number, the instruction pointer, and the frame's address. */
    public static final int SLOTS = FrameRule.FRAME.index() + 1;

    public long[] registers = new long[SLOTS];
    /** A bit for each register whose value is known. */
    public int known;
    /** Where the next frames are on a goroutine's stack, once the thread's own is left; or 0. */
    public long leftGoroutine;
    /** Where the next frames are on the thread's own stack, once a goroutine's is left; or 0. */
    public long leftForCallback;
}
