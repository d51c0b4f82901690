package dev.dowse.cli.trace;

import dev.dowse.Output;
import dev.dowse.Recording;
import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.options.Run;
import dev.dowse.launcher.Launcher;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import picocli.CommandLine.Mixin;

/** What the commands that give one report have in common: a live target or a recording, and where to write. */
final class Analysing {
    @Mixin
    private final Run run;

    @Mixin
    private final FormatOptions formats = FormatOptions.ofReport();

    @Mixin
    private final AnalysisOptions options = new AnalysisOptions();

    Analysing(Launcher launcher, Interruptions interruptions) {
        run = new Run(launcher, interruptions);
    }

    Request.Builder request() {
        return options.request(run);
    }

    /** Makes the analysis, and gives the exit status. */
    int execute(Request request, String activity, String result, UnaryOperator<Output> layout)
            throws IOException, InterruptedException {
        Optional<Path> folder = run.folder();
        if (folder.isEmpty()) {
            return formats.writeResult(run, request, Optional.empty(), activity, result, layout);
        }
        if (run.argv().size() > 1) {
            throw new RequestException("'" + run.argv().get(1) + "' follows the recording " + folder.get()
                    + "; give the options before it");
        }
        Recording whole = Recording.open(folder.get());
        return new Reading(List.of(folder.get()), formats)
                .write(request.tuning().timeLimit().map(whole::to).orElse(whole), request, layout);
    }
}
