package dev.dowse.cli.trace;

import dev.dowse.cli.options.DebugOptions;
import dev.dowse.cli.options.EngineOptions;
import dev.dowse.cli.options.Quantities;
import dev.dowse.cli.options.Run;
import dev.dowse.request.Request;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say how long an analysis runs, and how its stacks are taken. */
final class AnalysisOptions {
    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "Stop after this long, such as 10s.")
    private @Nullable Duration time;

    @Option(names = "--max-stack", paramLabel = "N", description = "Frames to keep of each stack.")
    private @Nullable Integer maxStack;

    @Mixin
    private final EngineOptions engine = new EngineOptions();

    @Mixin
    private final DebugOptions debug = new DebugOptions();

    /** A new request builder, with these options and the target set. */
    Request.Builder request(Run run) {
        Request.Builder builder = run.request().debugFiles(debug.files());
        engine.applyTo(builder);
        Optional.ofNullable(maxStack).ifPresent(builder::maxStack);
        Optional.ofNullable(time).ifPresent(builder::timeLimit);
        return builder;
    }
}
