package dev.dowse.service;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** What a cgroup's path says by itself. */
public final class CgroupNames {
    public static final Pattern UNIT = Pattern.compile(".+\\.(service|scope|slice|socket|mount|swap)");

    /** conmon, which watches a container for Podman and CRI-O, has a cgroup with that container's id too. */
    private static final Pattern CONTAINER = Pattern.compile("(?!.*conmon)(?:.*[-:])?([0-9a-f]{64})(?:\\.scope)?");

    private static final Pattern SYSTEMDS_OWN =
            Pattern.compile("(/(?!kubepods)[^/]+\\.(service|slice|socket|mount|swap)|/(init|session-\\w+)\\.scope)*/?");

    private CgroupNames() {}

    /**
     * The units that a cgroup is in, from the outermost slice on. What is below a service or a scope is that unit's own
     * business, as are the units of a systemd in a container, unless the service is a user's manager.
     */
    public static List<String> units(String path) {
        List<String> units = new ArrayList<>();
        for (String folder : path.substring(1).split("/", -1)) {
            if (!UNIT.matcher(folder).matches()) {
                break;
            }
            // systemd puts an underscore before a name that could be taken for a controller's file.
            units.add(folder.startsWith("_") ? folder.substring(1) : folder);
            if (!folder.endsWith(".slice") && !folder.startsWith("user@")) {
                break;
            }
        }
        return units;
    }

    /** The id in the last part of a path, if that is named as runtimes name a container's cgroup. */
    static Optional<String> containerId(String path) {
        return Optional.of(CONTAINER.matcher(path.substring(path.lastIndexOf('/') + 1)))
                .filter(Matcher::matches)
                .map(name -> name.group(1));
    }

    /** False for the cgroups that only systemd makes, about which no runtime need be asked. */
    static boolean mayBeContainer(String path) {
        return !SYSTEMDS_OWN.matcher(path).matches();
    }

    /** The paths of a cgroup's ancestors below the root, the outermost first, and then its own. */
    public static List<String> lineage(String path) {
        List<String> paths = new ArrayList<>();
        for (int slash = path.indexOf('/', 1); slash > 0; slash = path.indexOf('/', slash + 1)) {
            paths.add(path.substring(0, slash));
        }
        paths.add(path);
        return paths;
    }
}
