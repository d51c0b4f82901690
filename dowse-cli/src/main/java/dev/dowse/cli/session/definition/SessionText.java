package dev.dowse.cli.session.definition;

import dev.dowse.cli.options.Quantities;
import dev.dowse.request.LabelSelector;
import dev.dowse.request.Target;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;

/** Writes a definition in the form that docs/sessions.md gives, and {@link SessionParser} reads. */
public final class SessionText {
    /** The newest format. */
    static final int FORMAT = 2;

    static final String UNITS = "KMG";

    private final StringBuilder text = new StringBuilder();
    private String indent = "";

    private SessionText() {}

    public static String of(Definition session) {
        SessionText out = new SessionText();
        out.line("format", formatOf(session));
        out.line("session", session.name());
        out.line("output", quoted(session.output().toString()));
        out.scope(session.scope());
        out.flag("snapshot", session.takesSnapshots());
        session.triggers().forEach(event -> out.line("trigger", event));
        session.exports().prometheus().ifPresent(address -> out.line("prometheus", quoted(address)));
        session.exports().otlp().ifPresent(url -> out.line("otlp", quoted(url)));
        session.profile().ifPresent(out::profile);
        out.flag("started", session.isStarted());
        session.channels().forEach(out::channel);
        return out.text.toString();
    }

    /** The oldest format that can hold a definition, so that an older dowse reads all that it can, and names the rest. */
    private static int formatOf(Definition session) {
        boolean isByName = session.scope()
                .target()
                .filter(target -> target instanceof Target.Named || target instanceof Target.Service)
                .isPresent();
        return isByName || session.isAgent() ? FORMAT : 1;
    }

    private void profile(ContinuousProfile profile) {
        flag("profile", true);
        line("profile-frequency", profile.frequency());
        profile.storage()
                .ifPresentOrElse(
                        storage -> {
                            line("profile-rotate", Quantities.spell(storage.piece()));
                            line("profile-keep", Quantities.spell(storage.keptTime()));
                            line(
                                    "profile-keep",
                                    size(storage.keptBytes()) + (storage.keptBytes() % 1024 == 0 ? "" : "B"));
                        },
                        () -> line("profile-keep", ContinuousProfile.NONE));
    }

    private void scope(SessionScope scope) {
        switch (scope.target().orElse(null)) {
            case null -> {}
            case Target.Running running -> ids(running);
            case Target.Cgroup(Path path) -> line("cgroup", quoted(path.toString()));
            case Target.Named(Set<String> names, Optional<Target.Running> others) -> {
                names.forEach(name -> line("process", quoted(name)));
                others.ifPresent(this::ids);
            }
            case Target.Unit(String name) -> line("unit", quoted(name));
            case Target.Container(String name) -> line("container", quoted(name));
            case Target.Pod pod -> line("pod", quoted(pod.toString()));
            case Target.Pods(Set<String> namespaces, LabelSelector labels) -> {
                flag("pods", true);
                namespaces.forEach(name -> line("namespace", quoted(name)));
                labels.requirements().forEach(each -> line("label", each));
            }
            case Target.User(String name) -> line("user", quoted(name));
            case Target.Cpus(Set<Integer> numbers) -> numbers.forEach(cpu -> line("cpu", cpu));
            case Target.Machine _ -> flag("machine", true);
        }
        flag("nobody", scope.isNobody());
        flag("follow", scope.follows());
        scope.comms().forEach(name -> line("comm", quoted(name)));
        scope.excluded().forEach(pid -> line("exclude-pid", pid));
    }

    private void ids(Target.Running running) {
        running.pids().forEach(pid -> line("pid", pid));
        running.tids().forEach(tid -> line("tid", tid));
    }

    private void channel(Channel channel) {
        Channel.Buffer buffer = channel.buffer();
        indent = "\n";
        line("channel", channel.name());
        indent = "    ";
        flag("disabled", !channel.isEnabled());
        flag("overwrite", buffer.overwrites());
        if (buffer.bytes() != 0) {
            line("buffer-size", size(buffer.bytes()));
        }
        if (buffer.pieceBytes() != 0) {
            line("rotate", size(buffer.pieceBytes()));
        }
        if (buffer.pieces() != 0) {
            line("keep", buffer.pieces());
        }
        channel.context().forEach(name -> line("context", name));
        for (Rule rule : channel.rules()) {
            indent = "    ";
            line("event", rule.event());
            indent = "        ";
            rule.name().ifPresent(name -> line("name", name));
            flag("disabled", !rule.isEnabled());
        }
    }

    public static String size(long bytes) {
        int power = Math.min(UNITS.length(), Long.numberOfTrailingZeros(bytes) / 10);
        return (bytes >> (10 * power)) + (power == 0 ? "" : UNITS.substring(power - 1, power));
    }

    private static String quoted(String value) {
        return value.matches("[^\\s\"'#\\\\]+")
                ? value
                : '"'
                        + value.replace("\\", "\\\\")
                                .replace("\"", "\\\"")
                                .replace("\n", "\\n")
                                .replace("\r", "\\r")
                        + '"';
    }

    private void flag(String word, boolean isSet) {
        if (isSet) {
            text.append(indent).append(word).append('\n');
        }
    }

    private void line(String word, Object value) {
        flag(word + " " + value, true);
    }
}
