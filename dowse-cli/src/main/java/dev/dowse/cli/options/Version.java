package dev.dowse.cli.options;

import picocli.CommandLine;

/** What --version prints. */
public final class Version implements CommandLine.IVersionProvider {
    @Override
    public String[] getVersion() {
        return new String[] {"dowse " + Version.class.getPackage().getImplementationVersion()};
    }
}
