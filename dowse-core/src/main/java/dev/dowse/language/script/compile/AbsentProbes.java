package dev.dowse.language.script.compile;

import dev.dowse.language.script.syntax.Config;
import dev.dowse.request.RequestException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** What becomes of probes that do not exist. Unless the script's {@code missing_probes} says, each clause needs one. */
final class AbsentProbes {
    private final Optional<String> policy;
    private final Consumer<RequestException> refusing;
    private final List<RequestException> passedOver = new ArrayList<>();

    AbsentProbes(Config config, Consumer<RequestException> refusing) {
        this.policy = config.missingProbes();
        this.refusing = refusing;
    }

    /** Takes the failures of one clause's probes, and gives what is to be said of them. */
    List<String> goOnWithout(List<RequestException> failures, boolean areAll) {
        if (policy.map("error"::equals).orElse(areAll)) {
            failures.forEach(refusing);
            return List.of();
        }
        passedOver.addAll(failures);
        return failures.stream()
                .filter(_ -> !policy.equals(Optional.of("ignore")))
                .map(failure -> "going on without " + failure.getMessage())
                .toList();
    }

    /** Call this if no probe has been found at all. Such a script would seem to run, and see nothing. */
    void requireNone() {
        passedOver.stream().findFirst().ifPresent(refusing);
    }
}
