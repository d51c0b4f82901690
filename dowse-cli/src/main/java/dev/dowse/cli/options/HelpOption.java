package dev.dowse.cli.options;

import picocli.CommandLine.Option;

/** picocli's own mixin for this brings --version with it. */
public final class HelpOption {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this.")
    @SuppressWarnings("unused")
    private boolean help;
}
