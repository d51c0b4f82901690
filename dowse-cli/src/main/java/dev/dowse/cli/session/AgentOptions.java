package dev.dowse.cli.session;

import dev.dowse.cli.options.TargetOptions;
import dev.dowse.cli.session.definition.ContinuousProfile;
import dev.dowse.cli.session.definition.Exports;
import dev.dowse.cli.session.definition.SessionScope;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that make a session a node's agent: its choice of pods, and its continuous profile. */
final class AgentOptions {
    @Option(names = "--pods", description = "The pods on this node, those that come later too.")
    private boolean takesPods;

    @Option(names = "--namespace", paramLabel = "NS", split = ",", description = "The pods in these namespaces.")
    private List<String> namespaces = new ArrayList<>();

    @Option(
            names = "--label",
            paramLabel = "SELECTOR",
            description = "The pods with such labels, as app=web,tier!=test.")
    private List<String> labels = new ArrayList<>();

    @Option(names = "--profile", description = "Keep a continuous profile, for 'dowse report DIR --at 03:12'.")
    private boolean profiles;

    @Option(names = "--profile-frequency", paramLabel = "HZ", description = "Its samples a second on each CPU (49).")
    private @Nullable Integer frequency;

    @Option(names = "--profile-rotate", paramLabel = "TIME", description = "The length of its pieces (10m).")
    private @Nullable String piece;

    @Option(
            names = "--profile-keep",
            paramLabel = "TIME|SIZE|none",
            description = "How much of it is kept (7d and 1G, whichever is less).")
    private List<String> kept = new ArrayList<>();

    SessionScope applyTo(SessionScope scope) {
        if (!takesPods && namespaces.isEmpty() && labels.isEmpty()) {
            return scope;
        }
        scope.target().ifPresent(other -> {
            throw new RequestException(
                    "there are two targets, " + TargetOptions.describe(other) + " and a choice of pods; give one");
        });
        return scope.with(new Target.Pods(new LinkedHashSet<>(namespaces), String.join(",", labels)));
    }

    /** Any of the profile's options asks for it. */
    Optional<ContinuousProfile> profile(Exports exports) {
        if (!profiles && frequency == null && piece == null && kept.isEmpty()) {
            return Optional.empty();
        }
        ContinuousProfile.Draft draft = new ContinuousProfile.Draft();
        Optional.ofNullable(frequency).ifPresent(draft::frequency);
        Optional.ofNullable(piece).ifPresent(draft::rotate);
        kept.forEach(draft::keep);
        return Optional.of(draft.finish(exports));
    }
}
