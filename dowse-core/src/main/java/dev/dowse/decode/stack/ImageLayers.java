package dev.dowse.decode.stack;

import dev.dowse.linux.proc.Overlay;
import dev.dowse.linux.proc.Task;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/**
 * The layers of the containers that have lately been seen, where their files and debug files are still to be had after
 * they have ended. Any thread may use it.
 */
final class ImageLayers {
    private static final int MOST_CONTAINERS = 256;

    /** By the options of their mounts, the newest last. */
    private final SequencedMap<String, List<String>> containers = new LinkedHashMap<>();

    /** Notes the containers whose roots a process sees. */
    synchronized void note(Task process) {
        for (Overlay overlay : Overlay.seenBy(process)) {
            containers.putLast(
                    overlay.options(),
                    Optional.ofNullable(containers.get(overlay.options())).orElseGet(overlay::layers));
            if (containers.size() > MOST_CONTAINERS) {
                containers.pollFirstEntry();
            }
        }
    }

    /** The layers of a container that has the very file of a mapping; none if no such is known. */
    synchronized List<String> having(Mapping mapping) {
        try {
            return containers.sequencedValues().reversed().stream()
                    .filter(layers -> layers.stream()
                            .anyMatch(layer -> Mapping.Identity.of(Path.of(layer + mapping.path()))
                                    .equals(mapping.identity())))
                    .findFirst()
                    .orElse(List.of());
        } catch (InvalidPathException e) {
            return List.of();
        }
    }
}
