package dev.dowse.e2e.support;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a folder to work in, and ends whatever it started. */
public abstract class EndToEnd {
    /** A private copy, so that breakpoints for every process that maps a fixture touch nobody else's. */
    public static final Path FIXTURES = Path.of(System.getProperty("fixtures"));

    public static final String DOWSE = System.getProperty("dowse");

    @TempDir
    protected Path folder;

    protected final Map<String, String> environment = new HashMap<>();

    private final List<Job> jobs = new ArrayList<>();

    public static String fixture(String name) {
        return FIXTURES.resolve(name).toString();
    }

    /** Arguments that are lists are spread out. */
    protected Job start(Object... command) throws IOException {
        List<String> words = Arrays.stream(command)
                .flatMap(word -> word instanceof List<?> list ? list.stream() : Stream.of(word))
                .map(String::valueOf)
                .toList();
        ProcessBuilder builder = new ProcessBuilder(words).directory(folder.toFile());
        builder.environment().putAll(environment);
        jobs.add(new Job(builder, folder.resolve(".out" + jobs.size()), folder.resolve(".err" + jobs.size())));
        return jobs.getLast();
    }

    protected Job dowse(Object... arguments) throws IOException {
        return start(DOWSE, "trace", List.of(arguments));
    }

    /** A dowse that writes JSON, once its probes are live. */
    protected Job attach(Object... arguments) throws IOException {
        return start(DOWSE, "trace", "--format", "json", List.of(arguments)).tracing();
    }

    /** Traces a command, which has to succeed. */
    protected Trace trace(Object... arguments) throws IOException {
        start(DOWSE, "trace", "-o", "trace.json", List.of(arguments)).succeeds();
        return Trace.of(Job.read(folder.resolve("trace.json")));
    }

    @AfterEach
    void endJobs() {
        jobs.reversed().forEach(Job::close);
    }
}
