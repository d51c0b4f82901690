package dev.dowse.cli.options;

import picocli.CommandLine.Option;

/** The --help option alone; picocli's own mixin brings --version with it. */
public final class HelpOption {
    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            description = "Show this.")
    @SuppressWarnings("unused")
    private boolean help;
}
