package dev.dowse.request;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Whose events a trace takes.
 *
 * @param target empty if the target is the command that is launched
 * @param comms the thread names to keep; empty to keep every thread
 */
public record Targeting(
        Optional<Target> target, Request.Children children, List<String> comms, List<Integer> excludedPids) {
    /** What the builder has been told so far. */
    static final class Draft {
        @Nullable
        Target target;

        Request.@Nullable Children children;
        List<String> comms = List.of();
        List<Integer> excludedPids = List.of();

        /** A child's allocator has no probes unless that is asked for, and then all that it maps would seem to leak. */
        Targeting finish(Mode mode) {
            Request.Children usual = target == null && !(mode instanceof Mode.Leaks)
                    ? Request.Children.SYSCALLS
                    : Request.Children.NOTHING;
            return new Targeting(Optional.ofNullable(target), children == null ? usual : children, comms, excludedPids);
        }
    }
}
