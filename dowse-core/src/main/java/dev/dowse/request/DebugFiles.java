package dev.dowse.request;

import java.nio.file.Path;
import java.util.List;

/**
 * Where to look for separate debug files, besides the usual places.
 *
 * @param folders each holds debug files by name, or under {@code .build-id}
 * @param asksDebuginfod whether to ask the servers in {@code DEBUGINFOD_URLS} for what is not found
 */
public record DebugFiles(List<Path> folders, boolean asksDebuginfod) {
    public static final DebugFiles USUAL = new DebugFiles(List.of(), false);

    public DebugFiles {
        folders = List.copyOf(folders);
    }
}
