package dev.dowse.cli.options;

import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that a trace and a script share, of how the BPF programs work. */
public final class EngineOptions {
    @Option(
            names = "--buffer-size",
            paramLabel = "SIZE",
            converter = Quantities.Size.class,
            description = "The kernel's buffer (16M for every four CPUs).")
    private @Nullable Long bufferSize;

    @Option(
            names = "--returns",
            paramLabel = "safe|trampoline",
            description = "How returns are caught. The trampoline costs less, but can kill the program.")
    private String returns = "safe";

    @Option(
            names = "--exact-sites",
            description = "Do not move a function's breakpoint to a cheaper instruction just after its entry.")
    private boolean exactSites;

    @Option(names = "--native", description = "Keep a VM's or an interpreter's own frames in stacks.")
    private boolean nativeFrames;

    public boolean keepsNativeFrames() {
        return nativeFrames;
    }

    public void applyTo(Request.Builder request) {
        if (nativeFrames) {
            request.nativeFrames();
        }
        if (exactSites) {
            request.exactSites();
        }
        request.returns(
                switch (returns) {
                    case "safe" -> Request.Returns.SAFE;
                    case "trampoline" -> Request.Returns.TRAMPOLINE;
                    default ->
                        throw new RequestException(
                                "returns cannot be caught by '" + returns + "'; use safe or trampoline");
                });
        Optional.ofNullable(bufferSize).ifPresent(request::bufferSize);
    }
}
