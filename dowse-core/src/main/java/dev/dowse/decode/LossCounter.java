package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.capture.rings.Batch;
import dev.dowse.event.Event;
import dev.dowse.wording.Setting;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.IntStream;

/** Turns the running count of losses in each record into events, each with its reason. */
final class LossCounter {
    private final long[] reported = new long[Abi.LOSS_REASONS];
    private long total;

    /**
     * Whether a record counts more losses than have been reported. Records from different CPUs can be a little behind
     * each other.
     */
    boolean isBehind(int countInRecord) {
        return countInRecord - (int) total > 0;
    }

    List<Event.Lost> catchUp(int countInRecord, Batch batch) {
        List<Event.Lost> events = new ArrayList<>();
        int missing = countInRecord - (int) total;
        for (int reason = 0; reason < reported.length; reason++) {
            int count = (int) Math.min(missing, batch.losses(reason) - reported[reason]);
            if (count > 0) {
                events.add(new Event.Lost(explain(reason), OptionalLong.of(count)));
                reported[reason] += count;
                total += count;
                missing -= count;
            }
        }
        return events;
    }

    /** Whether a loss can have hidden that something was given back. That takes no record, and no room. */
    static boolean mayHideRelease(Event.Lost loss) {
        return IntStream.of(Abi.LOSS_RING_FULL, Abi.LOSS_BLOCKS_FULL, Abi.LOSS_NO_BLOCK, Abi.LOSS_HOLDINGS_FULL)
                .noneMatch(reason -> loss.reason().equals(explain(reason)));
    }

    private static String explain(int reason) {
        return switch (reason) {
            case Abi.LOSS_RING_FULL -> "the buffer was full; raise " + Setting.BUFFER_SIZE + ", or trace less";
            case Abi.LOSS_THREADS_FULL -> "there was no room for another thread; trace fewer processes";
            case Abi.LOSS_CALLS_FULL -> "too many calls were open at once; probe fewer functions";
            case Abi.LOSS_TOO_DEEP -> "the kernel does not report returns over 64 probed calls deep";
            case Abi.LOSS_BUSY -> "too many threads were in dowse's programs at once; trace less";
            case Abi.LOSS_EXIT_SKIPPED ->
                "the kernel skipped the hook at a syscall's exit; " + Setting.HOST_CHECK + " says why";
            case Abi.LOSS_SUMMARY_FULL ->
                "the summary's table was full; give a shorter " + Setting.SUMMARY_INTERVAL + ", or group less finely";
            case Abi.LOSS_BLOCKS_FULL ->
                "over a million blocks were held, so the newest are not followed; " + Setting.SAMPLED_BYTES
                        + " follows fewer";
            case Abi.LOSS_NO_BLOCK -> "an allocator left by a jump to another file, so its result was not seen";
            case Abi.LOSS_HOLDINGS_FULL ->
                "over a quarter of a million mappings or descriptors were held, so the newest are not followed";
            case Abi.LOSS_NO_RELEASE -> "what a syscall gave back could not be looked up";
            default -> throw new IllegalArgumentException("no loss has the reason " + reason);
        };
    }
}
