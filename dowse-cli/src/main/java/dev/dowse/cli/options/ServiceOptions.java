package dev.dowse.cli.options;

import dev.dowse.request.Target;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name a unit, a container or a pod. */
public final class ServiceOptions {
    @Option(names = "--unit", paramLabel = "NAME", description = "A systemd unit.")
    private @Nullable String unit;

    @Option(
            names = "--container",
            paramLabel = "NAME|ID",
            description = "A container of Docker, Podman, containerd or CRI-O.")
    private @Nullable String container;

    @Option(names = "--pod", paramLabel = "[NAMESPACE/]NAME", description = "A Kubernetes pod on this node.")
    private @Nullable String pod;

    /** The one target among these options and some listed processes. */
    public Optional<Target> targetBeside(Optional<Target> listed) {
        return TargetOptions.only(
                Stream.concat(listed.stream(), targets().stream()).toList());
    }

    List<Target> targets() {
        return Stream.of(
                        Optional.ofNullable(unit).map(Target::unit),
                        Optional.ofNullable(container).map(Target::container),
                        Optional.ofNullable(pod).map(Target::pod))
                .flatMap(Optional::stream)
                .toList();
    }
}
