package dev.dowse.cli.trace;

import dev.dowse.cli.console.Interruptions;
import dev.dowse.cli.options.HelpOption;
import dev.dowse.launcher.Launcher;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Mixin;

@CommandLine.Command(
        name = "stacks",
        addMethodSubcommands = false,
        description = "Show every thread's stack now, what it waits for, and any deadlock.",
        customSynopsis = "dowse stacks [OPTION]... TARGET | RECORDING | -- COMMAND...",
        sortOptions = false,
        footer = {
            "",
            "The target is not stopped. With --time or a command, the stacks are those at the end.",
            "",
            "Formats: text, json and folded; html (-o x.html) and pprof (-o x.pprof).",
            "",
            "Examples:",
            "  dowse stacks -p 4711",
            "  dowse stacks --time 5s -- ./server"
        })
public final class StacksCommand implements Callable<Integer> {
    @Mixin
    private final Analysing analysis;

    @Mixin
    @SuppressWarnings("unused")
    private final HelpOption help = new HelpOption();

    public StacksCommand(Launcher launcher, Interruptions interruptions) {
        analysis = new Analysing(launcher, interruptions);
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        return analysis.execute(analysis.request().threadDump().build(), "waiting", "the stacks", output -> output);
    }
}
