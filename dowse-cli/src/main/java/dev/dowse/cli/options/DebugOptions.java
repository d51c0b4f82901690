package dev.dowse.cli.options;

import dev.dowse.request.DebugFiles;
import dev.dowse.request.RequestException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Option;

/** The options that say where debug files are. */
public final class DebugOptions {
    @Option(names = "--debug-dir", paramLabel = "DIR", description = "Look for debug files here too.")
    private List<Path> folders = new ArrayList<>();

    @Option(names = "--debuginfod", description = "Fetch missing debug files from the servers in DEBUGINFOD_URLS.")
    private boolean debuginfod;

    public DebugFiles files() {
        for (Path folder : folders) {
            if (!Files.isDirectory(folder)) {
                throw new RequestException(
                        "--debug-dir " + folder + " is not a folder; give the one that holds the debug file");
            }
        }
        if (debuginfod && System.getenv().getOrDefault("DEBUGINFOD_URLS", "").isBlank()) {
            throw new RequestException("--debuginfod has no server to ask; set DEBUGINFOD_URLS (sudo -E keeps it)");
        }
        return new DebugFiles(folders, debuginfod);
    }
}
