package dev.dowse.export;

import dev.dowse.event.Workload;
import dev.dowse.export.model.Attributes;
import dev.dowse.export.model.Resource;
import dev.dowse.export.otlp.OtelVariables;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.SecureRandom;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.UUID;

/** Describes services by the attributes of OpenTelemetry's resources. Any thread may call it. */
final class Resources {
    private static final int MOST_KEPT = 1024;
    private static final String SERVICE = "service.name";

    private record Key(Workload workload, String service) {}

    private final Attributes host = new Attributes();
    private final Optional<String> givenService;
    private final long run = new SecureRandom().nextLong();
    private final SequencedMap<Key, Resource> kept = new LinkedHashMap<>(16, 0.75f, true);
    private final Resource own;

    Resources(OtelVariables variables) {
        Map<String, String> given = variables.pairs("OTEL_RESOURCE_ATTRIBUTES");
        Optional<String> listed = Optional.ofNullable(given.get(SERVICE));
        this.givenService = variables.text("OTEL_SERVICE_NAME").or(() -> listed);
        host.with("host.name", hostName()).with("os.type", "linux").with("telemetry.distro.name", "dowse");
        given.forEach(host::with);
        this.own = resourceOf(new Attributes(), new Attributes().with(SERVICE, givenService.orElse("dowse")));
    }

    private static Optional<String> hostName() {
        try {
            return Optional.of(
                    Files.readString(Path.of("/proc/sys/kernel/hostname")).strip());
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    Attributes host() {
        return host;
    }

    /** The resource that dowse itself is. */
    Resource own() {
        return own;
    }

    /** {@code service} is the workload's own, or else the name of the process. */
    synchronized Resource of(Workload workload, String service) {
        Resource resource = kept.computeIfAbsent(new Key(workload, givenService.orElse(service)), this::describe);
        if (kept.size() > MOST_KEPT) {
            kept.pollFirstEntry();
        }
        return resource;
    }

    private Resource describe(Key key) {
        Attributes labels = new Attributes().with(SERVICE, key.service);
        Attributes details = new Attributes();
        key.workload
                .container()
                .ifPresentOrElse(
                        container -> {
                            labels.with("container.name", container.name());
                            details.with("container.id", container.id())
                                    .with("container.image.name", container.image())
                                    .with("container.runtime.name", container.runtime());
                        },
                        () -> labels.with("systemd.unit", key.workload.unit()));
        key.workload.pod().ifPresent(pod -> {
            labels.with("k8s.namespace.name", pod.namespace()).with("k8s.pod.name", pod.name());
            details.with("k8s.pod.uid", pod.uid())
                    .with("k8s.container.name", key.workload.container().map(Workload.Container::name));
        });
        return resourceOf(labels, details);
    }

    /** Prometheus tells the series that it is sent apart only by the service's name and instance, so that is unique. */
    private Resource resourceOf(Attributes labels, Attributes details) {
        long[] hash = {run};
        labels.forEach((key, value) -> (key + value).chars().forEach(c -> hash[0] = Ids.mix(hash[0], c)));
        return new Resource(
                labels,
                new Attributes()
                        .with("service.instance.id", new UUID(run, hash[0]).toString())
                        .withAll(host)
                        .withAll(labels)
                        .withAll(details));
    }
}
