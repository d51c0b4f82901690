package dev.dowse.capture.rings;

import dev.dowse.abi.Abi;
import dev.dowse.plan.Plan;

/** How many event rings there are, and the bytes in each. Several CPUs share one, which has a lock. */
public record RingSizes(int count, int each) {
    public static final int NOTICES = 2 << 20;

    private static final int CPUS_FOR_EACH = 4;
    private static final int USUAL = 16 << 20;
    private static final int SMALLEST = 64 << 10;
    /** The kernel locks a ring into memory, so a mistyped size must not take it all. */
    private static final int LARGEST = 512 << 20;

    public static RingSizes of(Plan plan, int cpus) {
        if (!plan.sendsEvents() && !plan.timing().isOn() && !plan.readsSockets()) {
            return new RingSizes(1, SMALLEST);
        }
        // DOWSE_RINGS lets a small machine test the merging.
        String forced = System.getenv("DOWSE_RINGS");
        int wanted = forced != null && forced.matches("[1-8]") ? Integer.parseInt(forced) : cpus / CPUS_FOR_EACH;
        int count = Integer.highestOneBit(Math.clamp(wanted, 1, Abi.MAX_EVENT_RINGS));
        long total = plan.request().tuning().bufferSize().orElse((long) USUAL * count);
        long rounded = Long.highestOneBit(2 * total - 1);
        count = Math.clamp(rounded / SMALLEST, 1, count);
        return new RingSizes(count, (int) Math.min(rounded / count, LARGEST));
    }

    public long total() {
        return (long) count * each;
    }

    public int wakeThreshold() {
        return Math.min(each / 8, 1 << 20);
    }
}
