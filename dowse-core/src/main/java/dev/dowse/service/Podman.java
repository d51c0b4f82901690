package dev.dowse.service;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.Workload;
import dev.dowse.linux.sys.TargetFiles;
import dev.dowse.linux.sys.Users;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * One of Podman's stores. Podman has no daemon, and its store lists the containers in a file that is replaced whole.
 *
 * @param cgroups how the paths of its containers' cgroups begin, so that no user's file can name another's container
 */
record Podman(Path storage, String cgroups) implements ContainerRuntime {
    private static final int LARGEST_FILE = 4 << 20;
    private static final Pattern GRAPH_ROOT = Pattern.compile("(?m)^\\h*graphroot\\h*=\\h*[\"'](/[^\"'\\x00]+)");

    /** Root's store, and that of each user who is logged in or lingers. */
    static Stream<Podman> storages() {
        Path configuration =
                Path.of(System.getenv().getOrDefault("CONTAINERS_STORAGE_CONF", "/etc/containers/storage.conf"));
        Stream<Podman> rootless = TargetFiles.namesIn(Path.of("/run/user")).stream()
                .filter(uid -> uid.matches("[1-9]\\d{0,8}"))
                .flatMap(uid -> Users.homeOf(Integer.parseInt(uid)).stream()
                        .map(home -> new Podman(
                                graphRoot(home.resolve(".config/containers/storage.conf"))
                                        .orElse(home.resolve(".local/share/containers/storage")),
                                "/user.slice/user-" + uid + ".slice/")));
        return Stream.concat(
                Stream.of(new Podman(graphRoot(configuration).orElse(Path.of("/var/lib/containers/storage")), "/")),
                rootless);
    }

    private static Optional<Path> graphRoot(Path configuration) {
        return Optional.of(GRAPH_ROOT.matcher(read(configuration)))
                .filter(Matcher::find)
                .map(line -> Path.of(line.group(1)));
    }

    private static String read(Path file) {
        return new String(TargetFiles.startOf(file, LARGEST_FILE), UTF_8);
    }

    @Override
    public Inventory list() throws IOException {
        List<Inventory.ListedContainer> containers = new ArrayList<>();
        for (String folder : TargetFiles.namesIn(storage)) {
            // A container that is to be removed as it ends is in the second file.
            for (String file : folder.endsWith("-containers")
                    ? List.of("containers.json", "volatile-containers.json")
                    : List.<String>of()) {
                for (Json listed :
                        Json.parse(read(storage.resolve(folder, file))).items().toList()) {
                    container(listed).ifPresent(containers::add);
                }
            }
        }
        return Inventory.of(containers);
    }

    /** Empty for a container of CRI-O, which shares the store. */
    private Optional<Inventory.ListedContainer> container(Json listed) throws IOException {
        Json metadata = Json.parse(listed.get("metadata").text().orElse(""));
        String id = listed.get("id").text().orElse("");
        String name =
                listed.get("names").items().findFirst().flatMap(Json::text).orElse(id);
        Inventory.ListedContainer plain = new Inventory.ListedContainer(
                new Workload.Container(name, id, metadata.get("image-name").text(), "podman"), Optional.empty());
        return metadata.get("pod-id").text().isPresent()
                ? Optional.empty()
                : Optional.of(new Inventory.ListedContainer(
                        plain.container(), plain.pod(), plain.isCgroup().and(path -> path.startsWith(cgroups))));
    }

    @Override
    public String toString() {
        return "Podman's store " + storage;
    }
}
