package dev.dowse.cli.trace;

import dev.dowse.cli.options.EngineOptions;
import dev.dowse.cli.options.Quantities;
import dev.dowse.request.Request;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The options that say when and how to capture, whatever is captured. */
final class CaptureOptions {
    @Option(
            names = "--inside",
            paramLabel = "OBJECT:FUNCTION|REQUEST",
            description =
                    "Only what happens during calls of this function or glob, or during requests such as 'http if path == \"/cart\"'.")
    private List<String> inside = new ArrayList<>();

    @Option(
            names = "--off-cpu-thresh",
            paramLabel = "MS",
            converter = Quantities.Millis.class,
            description = "Show each wait that is at least this long as an event.")
    private @Nullable Duration longWaits;

    @Option(names = "--wakers", description = "Give each wait the stack of the thread that ended it.")
    private boolean wakers;

    @Option(
            names = "--time",
            paramLabel = "TIME",
            converter = Quantities.Seconds.class,
            description = "Stop after this long, such as 10s.")
    private @Nullable Duration time;

    @Option(
            names = "--context",
            paramLabel = "NAME,...",
            description =
                    "Add to each event: unit, container, pod, cgroup, ppid, uid, gid, vpid, vtid, prio, nice, ustack, kstack, or a counter such as perf:cpu:cycles.")
    private List<String> context = new ArrayList<>();

    @Option(
            names = "--payloads",
            description =
                    "Give requests their query strings, headers, SQL literals and Redis values, which can be secret.")
    private boolean payloads;

    @Option(names = "--max-stack", paramLabel = "N", description = "Frames to keep of each stack.")
    private @Nullable Integer maxStack;

    @Option(
            names = "--patch",
            description =
                    "Serve call: and uprobe: by jumps in the target's code, which cost far less than breakpoints.")
    private boolean patches;

    @Mixin
    private final EngineOptions engine = new EngineOptions();

    /** Whether an option was given that makes sense only with stacks. */
    boolean impliesStacks() {
        return engine.keepsNativeFrames() || maxStack != null;
    }

    void applyTo(Request.Builder request) {
        inside.forEach(request::inside);
        context.forEach(request::context);
        Optional.ofNullable(longWaits).ifPresent(request::longWaits);
        if (wakers) {
            request.wakerStacks();
        }
        if (payloads) {
            request.payloads();
        }
        if (patches) {
            request.patch();
        }
        engine.applyTo(request);
        Optional.ofNullable(maxStack).ifPresent(request::maxStack);
        Optional.ofNullable(time).ifPresent(request::timeLimit);
    }
}
