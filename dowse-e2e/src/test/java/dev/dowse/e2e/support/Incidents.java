package dev.dowse.e2e.support;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.List;
import java.util.Map;

/** Runs the programs that have a cause planted in them, and the commands that are to find it. */
public abstract class Incidents extends EndToEnd {
    /** Starts a build of such a program: a fixture, or "java", "python" or "go" followed by a version. */
    protected Job scene(String build, Object... arguments) throws IOException {
        return start(command(build), List.of(arguments)).ready(1);
    }

    private List<?> command(String build) throws IOException {
        String[] words = build.split(" ", 2);
        return switch (words[0]) {
            case "java" -> List.of(Jvm.command(words[1]), "Locking");
            case "python" ->
                List.of(
                        words[1].equals("debian")
                                ? "/usr/bin/python3"
                                : Said.RUNTIMES + "/python" + words[1] + "/bin/python" + words[1],
                        fixture("python/locking.py"));
            case "go" -> {
                environment.putAll(
                        Map.of("GOCACHE", folder + "/cache", "GOENV", "off", "GOFLAGS", "", "CGO_ENABLED", "0"));
                String source = System.getProperty("checkout") + "/dowse-e2e/src/test/go/locking.go";
                start("env", "-u", "GOROOT", Said.RUNTIMES + "/go-nocgo" + words[1] + "/bin/go", "build", source)
                        .succeeds();
                yield List.of(folder + "/locking");
            }
            default -> List.of(fixture(build));
        };
    }

    /** Attaches a command to a scene, and lets the scene play. */
    protected Job watch(Job target, Object... command) throws IOException {
        Job tracer = start(DOWSE, List.of(command), "-p", target.pid()).tracing();
        target.go();
        return tracer;
    }

    /** The thread that has printed its role. */
    protected static int tid(Job target, String role) {
        return Integer.parseInt(new Run(null, target.out(), "").printed(role).getFirst());
    }

    /** A stack's functions, with spaces between them. */
    protected static String functions(JsonNode line, String field) {
        return String.join(" ", Stack.of(line, field).functions());
    }

    protected static String functions(JsonNode line) {
        return functions(line, "stack");
    }
}
