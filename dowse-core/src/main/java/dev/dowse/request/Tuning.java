package dev.dowse.request;

import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The limits and methods of a trace, which hold in every mode and for scripts.
 *
 * @param latency for how long events may wait in the kernel; empty for as long as suits the mode
 * @param stringLimit how many bytes to take of a syscall's buffer
 * @param textLimit how many bytes to take of a probe's string
 */
public record Tuning(
        Optional<Duration> timeLimit,
        OptionalLong bufferSize,
        Optional<Duration> latency,
        int stringLimit,
        int textLimit,
        Request.Returns returns,
        boolean exactSites,
        boolean patches,
        DebugFiles debugFiles,
        int maxStack,
        boolean keepsRuntimeFrames,
        Consumer<String> warnings) {
    /** What the builder has been told so far. */
    static final class Draft {
        @Nullable
        Duration timeLimit;

        OptionalLong bufferSize = OptionalLong.empty();
        Optional<Duration> latency = Optional.empty();
        int stringLimit = 32;
        int textLimit = 256;
        Request.Returns returns = Request.Returns.SAFE;
        boolean exactSites;
        boolean patches;
        DebugFiles debugFiles = DebugFiles.USUAL;
        int maxStack = 8192;
        boolean keepsRuntimeFrames;
        Consumer<String> warnings = message -> System.getLogger("dev.dowse").log(System.Logger.Level.WARNING, message);

        Tuning finish() {
            return new Tuning(
                    Optional.ofNullable(timeLimit),
                    bufferSize,
                    latency,
                    stringLimit,
                    textLimit,
                    returns,
                    exactSites,
                    patches,
                    debugFiles,
                    maxStack,
                    keepsRuntimeFrames,
                    warnings);
        }
    }
}
