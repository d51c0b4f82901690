package dev.dowse.cli.trace;

import dev.dowse.request.Request;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say which of a thread's time to account for. */
final class TimeOptions {
    @Option(names = "--off-cpu", description = "Waits: blocked, or runnable and without a CPU.")
    private boolean offCpu;

    @Option(names = "--on-cpu", description = "Samples of running threads.")
    private boolean onCpu;

    @Option(names = "--frequency", paramLabel = "HZ", description = "Samples a second (499; 99 with -a, -C or -u).")
    private @Nullable Integer frequency;

    boolean isAny() {
        return offCpu || onCpu;
    }

    void applyTo(Request.Builder request) {
        if (offCpu) {
            request.offCpu();
        }
        if (onCpu) {
            request.onCpu();
        }
        Optional.ofNullable(frequency).ifPresent(request::frequency);
    }
}
