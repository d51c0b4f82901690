package dev.dowse.plan.scope;

import dev.dowse.linux.proc.Cgroups;
import dev.dowse.linux.sys.TargetFiles;
import dev.dowse.request.RequestException;
import dev.dowse.request.Target;
import dev.dowse.service.CgroupNames;
import dev.dowse.wording.Setting;
import dev.dowse.wording.Suggestions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds a systemd unit: by its cgroup if it runs, and otherwise by its file. */
final class UnitSearch {
    private static final List<String> UNIT_FOLDERS = List.of(
            "/etc/systemd/system",
            "/run/systemd/system",
            "/run/systemd/transient",
            "/run/systemd/generator",
            "/usr/local/lib/systemd/system",
            "/usr/lib/systemd/system",
            "/lib/systemd/system",
            "/run/systemd/generator.late");

    private UnitSearch() {}

    static CgroupChoice find(Target.Unit target) {
        String typed = CgroupNames.UNIT.matcher(target.name()).matches() ? target.name() : target.name() + ".service";
        Optional<Path> file = fileOf(typed);
        // An alias, as sshd.service is of ssh.service, is a link to the unit's file.
        String name = file.map(path -> TargetFiles.realPath(path).getFileName().toString())
                .filter(real -> CgroupNames.UNIT.matcher(real).matches() && !real.contains("@."))
                .orElse(typed);
        List<String> running = Cgroups.all().stream()
                .map(Cgroups.Node::path)
                .filter(path -> CgroupNames.units(path).size()
                        == CgroupNames.lineage(path).size())
                .toList();
        List<String> paths =
                running.stream().filter(path -> unitAt(path).equals(name)).toList();
        Optional<String> ofSystem =
                paths.stream().filter(UnitSearch::isOfSystem).findFirst();
        if (ofSystem.isEmpty() && paths.size() > 1) {
            throw new RequestException("several users run a unit " + name + "; give " + Setting.CGROUP + " one of "
                    + Suggestions.few(paths));
        }
        if (ofSystem.isEmpty() && !paths.isEmpty()) {
            return CgroupChoice.at(
                    "the unit " + name + " in " + paths.getFirst(), paths.getFirst(), CgroupChoice.Kind.UNIT);
        }
        if (ofSystem.isEmpty()) {
            requireStopped(typed, file.isPresent(), running);
        }
        return new CgroupChoice(
                "the unit " + name,
                path -> Optional.of(CgroupNames.units(path).stream()
                        .takeWhile(unit -> unit.equals(name) || !unit.startsWith("user@"))
                        .anyMatch(name::equals)),
                ofSystem.or(() -> Optional.of(usualPath(name))),
                CgroupChoice.Kind.UNIT);
    }

    /** Throws unless a unit that does not run can be waited for. */
    private static void requireStopped(String name, boolean hasFile, List<String> running) {
        String stem = stemOf(name);
        TreeSet<String> stems =
                running.stream().map(path -> stemOf(unitAt(path))).collect(Collectors.toCollection(TreeSet::new));
        // A unit such as Debian's postgresql.service only starts instances, and never has a process itself.
        List<String> instances =
                stems.stream().filter(other -> other.startsWith(stem + "@")).toList();
        if (!instances.isEmpty()) {
            throw new RequestException(
                    "the unit " + name + " runs nothing; give one of its instances: " + Suggestions.few(instances));
        }
        if (!hasFile) {
            throw new RequestException("there is no unit " + name + "; "
                    + Suggestions.orElse(stem, stems, "'systemctl list-units' lists them"));
        }
    }

    private static String stemOf(String unit) {
        return unit.replaceFirst("\\.service$", "");
    }

    private static String unitAt(String path) {
        return CgroupNames.units(path).getLast();
    }

    private static boolean isOfSystem(String path) {
        return !path.substring(0, path.lastIndexOf('/')).contains("/user@");
    }

    /** A unit's file, or that of its template. */
    private static Optional<Path> fileOf(String name) {
        return Stream.of(name, name.replaceFirst("@.*\\.", "@."))
                .filter(file -> !file.contains("/") && file.indexOf(0) < 0)
                .flatMap(file -> UNIT_FOLDERS.stream().map(folder -> Path.of(folder, file)))
                .filter(Files::exists)
                .findFirst();
    }

    /** Where systemd puts a unit that names no slice. */
    private static String usualPath(String name) {
        int at = name.indexOf('@');
        return "/system.slice/"
                + (at < 0 ? "" : "system-" + name.substring(0, at).replace("-", "\\x2d") + ".slice/") + name;
    }
}
