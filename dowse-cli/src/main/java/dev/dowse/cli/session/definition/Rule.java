package dev.dowse.cli.session.definition;

import dev.dowse.cli.console.Folders;
import dev.dowse.request.EventSpec;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An event of a channel, in the syntax of {@code -e}, and the name that it is recorded under if that is not its own. */
public record Rule(String event, Optional<String> name, boolean isEnabled) {
    public Rule {
        EventSpec.parse(event);
        event = event.strip().replaceAll("\\R", " ");
        name.ifPresent(given -> Definition.requireName("an event", given));
    }

    public Rule enabled(boolean wanted) {
        return new Rule(event, name, wanted);
    }

    /** Whether this rule and another list of events ask for the same places, whatever their values and filters. */
    public boolean isAt(String other) {
        return places(event).equals(places(other));
    }

    private static List<Object> places(String list) {
        return EventSpec.parse(list).stream()
                .map(spec -> spec instanceof EventSpec.Probe probe
                        ? List.of(probe.kind(), probe.object(), probe.where())
                        : spec instanceof EventSpec.Syscalls some
                                ? List.of(some.pattern(), some.excluded())
                                : spec instanceof EventSpec.Requests requests ? requests.protocol() : spec)
                .toList();
    }

    public String label() {
        return name.map(given -> given + " = ").orElse("") + event;
    }

    /**
     * Makes the paths in a list of events absolute: a session's process has no working directory of the user's, and a
     * saved session none at all.
     */
    public static String withAbsolutePaths(String list, Path folder) {
        String absolute = list;
        for (EventSpec spec : EventSpec.parse(list)) {
            if (spec instanceof EventSpec.Probe probe
                    && probe.object().contains("/")
                    && !probe.object().startsWith("/")) {
                String path = Folders.resolve(folder, probe.object().replaceFirst("^(\\./)+(?!~)", ""))
                        .toString();
                absolute = absolute.replaceFirst(
                        "(?<=:)\\s*(\"?)" + Pattern.quote(probe.object()) + "(\\1(?=\\s*[:@]))",
                        Matcher.quoteReplacement(path.matches("[\\w/.+-]*") ? path : '"' + path + '"'));
            }
        }
        return absolute;
    }
}
