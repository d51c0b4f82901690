package dev.dowse.cli.trace;

import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.launcher.Launcher;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

@CommandLine.Command(
        name = "locks",
        addMethodSubcommands = false,
        description = "Show the contended locks: who waited, for how long, and who held them.",
        customSynopsis = "dowse locks [OPTION]... TARGET | RECORDING | -- COMMAND...",
        sortOptions = false,
        footer = {
            "",
            "Formats: text, json and folded; html (-o x.html) and pprof (-o x.pprof).",
            "",
            "Examples:",
            "  dowse locks -p 4711 --time 10s",
            "  dowse locks -p 4711 --time 10s --top 1",
            "  dowse locks -o holders.html -- ./server"
        })
public final class LocksCommand implements Callable<Integer> {
    @Mixin
    private final Analysing analysis;

    @Mixin
    private final TopOption top = new TopOption();

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    public LocksCommand(Launcher launcher, Interruptions interruptions) {
        analysis = new Analysing(launcher, interruptions);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        return analysis.execute(analysis.request().locks().build(), "watching locks", "them", top.layout());
    }
}
