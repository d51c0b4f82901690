package dev.dowse.e2e.support;

import java.util.List;
import java.util.stream.Stream;

/** Starts the Java fixtures. */
public final class Jvm {
    private Jvm() {}

    /** The command for a build: a version, and then any options. */
    public static List<String> command(String build) {
        String[] words = build.split(" ");
        String home = words[0].equals("25")
                ? System.getProperty("java.home")
                : Said.RUNTIMES + "/openjdk" + words[0] + "/lib/jvm";
        return Stream.concat(
                        Stream.of(
                                home + "/bin/java",
                                "-XX:-UsePerfData",
                                "-Djava.library.path=" + EndToEnd.FIXTURES,
                                "-cp",
                                EndToEnd.fixture("jvm")),
                        Stream.of(words).skip(1))
                .toList();
    }
}
