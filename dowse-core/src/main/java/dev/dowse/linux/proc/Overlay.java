package dev.dowse.linux.proc;

import java.io.File;
import java.util.List;
import java.util.stream.Stream;

/** A mount of overlayfs, as a container's root is. {@code options} are as {@code /proc/PID/mounts} has them. */
public record Overlay(String mountPoint, String options) {
    /** The overlays that a process sees, the oldest first. */
    public static List<Overlay> seenBy(Task process) {
        return process.lines("mounts")
                .map(line -> line.split(" ", -1))
                .filter(fields -> fields.length > 3 && fields[2].equals("overlay"))
                .map(fields -> new Overlay(fields[1], fields[3]))
                .toList();
    }

    /** The folders that it is made of, the uppermost first. Those of an image outlast its containers. */
    public List<String> layers() {
        return Stream.of("upperdir=", "lowerdir=", "lowerdir+=")
                .flatMap(kind -> Stream.of(options.split(",", -1))
                        .filter(option -> option.startsWith(kind))
                        .flatMap(option ->
                                Stream.of(option.substring(kind.length()).split(":", -1))))
                .filter(folder -> folder.startsWith("/"))
                // A tracer in a container of its own has the host's folders only through the host's first process.
                .map(folder -> new File(folder).exists() ? folder : "/proc/1/root" + folder)
                .toList();
    }
}
