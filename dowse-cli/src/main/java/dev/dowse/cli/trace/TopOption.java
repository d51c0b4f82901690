package dev.dowse.cli.trace;

import dev.dowse.Output;
import dev.dowse.request.RequestException;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The option that asks for a report's first rows with their whole stacks. */
final class TopOption {
    @Option(names = "--top", paramLabel = "N", description = "The first N rows, with any stacks in full.")
    private @Nullable Integer top;

    /** Checks the option, and gives what it does to an output. */
    UnaryOperator<Output> layout() {
        if (top != null && top < 1) {
            throw new RequestException("--top " + top + " would show no stack; give 1 or more");
        }
        return output -> top == null ? output : output.withTopStacks(top);
    }
}
