package dev.dowse.cli.trace;

import dev.dowse.Output;
import dev.dowse.request.RequestException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that say how much of a profile its text shows. */
final class ProfileLayout {
    @Option(names = "--top", paramLabel = "N", description = "The N stacks that took longest, each in full.")
    private @Nullable Integer top;

    @Option(names = "--idle", description = "Also show the threads that are known to wait only for work.")
    private boolean idle;

    boolean isAny() {
        return top != null || idle;
    }

    /** Checks the options. Call it before anything starts. */
    void check() {
        if (top != null && top < 1) {
            throw new RequestException("--top " + top + " would show no stack; give 1 or more");
        }
    }

    Output applyTo(Output plain) {
        Output output = idle ? plain.withIdleThreads() : plain;
        return top == null ? output : output.withTopStacks(top);
    }
}
