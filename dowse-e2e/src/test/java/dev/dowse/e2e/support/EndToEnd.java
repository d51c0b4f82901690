package dev.dowse.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a folder to work in, and ends whatever it started. */
public abstract class EndToEnd {
    /** A private copy, so that breakpoints for every process that maps a fixture touch nobody else's. */
    public static final Path FIXTURES = Path.of(System.getProperty("fixtures"));

    public static final String DOWSE = System.getProperty("dowse");

    /** The folder with bin/dowse, which a checkout's ./dowse starts. */
    public static final String INSTALLED = System.getProperty("installed");

    public static final List<String> GDB = List.of(
            "gdb",
            "-batch",
            "-nx",
            "-iex",
            "set debuginfod enabled off",
            "-iex",
            "set auto-load off",
            "-iex",
            "set breakpoint pending on");

    @TempDir
    protected Path folder;

    protected final Map<String, String> environment = new HashMap<>();

    private final List<Job> jobs = new ArrayList<>();

    public static String fixture(String name) {
        return FIXTURES.resolve(name).toString();
    }

    /** For file-wide breakpoints, which the tests that run meanwhile are not to get. */
    protected String ownCopy(String fixture) throws IOException {
        start("cp", fixture, ".").succeeds();
        return folder.resolve(Path.of(fixture).getFileName()).toString();
    }

    /** One of the builds of the program in src/test/c/places. */
    public static String places(String variant) {
        return fixture("places/" + variant + "/prog");
    }

    /** Options for events on one file, which they call P, as in {@code call:P:main}. */
    public static List<String> events(String object, String... events) {
        return Arrays.stream(events)
                .flatMap(event ->
                        Stream.of("-e", event.replaceFirst(":P:", Matcher.quoteReplacement(":" + object + ":"))))
                .toList();
    }

    /** Arguments that are lists are spread out. */
    protected Job start(Object... command) throws IOException {
        List<String> words = words(Arrays.asList(command)).toList();
        ProcessBuilder builder = new ProcessBuilder(words).directory(folder.toFile());
        builder.environment().putAll(environment);
        jobs.add(new Job(builder, folder.resolve(".out" + jobs.size()), folder.resolve(".err" + jobs.size())));
        return jobs.getLast();
    }

    private static Stream<String> words(Object word) {
        return word instanceof List<?> list ? list.stream().flatMap(EndToEnd::words) : Stream.of(String.valueOf(word));
    }

    protected Job dowse(Object... arguments) throws IOException {
        return start(DOWSE, "trace", List.of(arguments));
    }

    /** A dowse that writes JSON, once its probes are live. */
    protected Job attach(Object... arguments) throws IOException {
        return start(DOWSE, "trace", "--format", "json", List.of(arguments)).tracing();
    }

    protected Job profile(Object... arguments) throws IOException {
        return start(DOWSE, "profile", "--format", "json", List.of(arguments));
    }

    /** Traces a command, which has to succeed. */
    protected Trace trace(Object... arguments) throws IOException {
        start(DOWSE, "trace", "-o", "trace.json", List.of(arguments)).succeeds();
        return Trace.of(Job.read(folder.resolve("trace.json")));
    }

    /** Runs a command alone and then traced. It has to succeed both times, and print the same lines. */
    protected Run unharmed(List<?> options, Object... command) throws IOException {
        Job alone = start(command).succeeds();
        Job traced = dowse("-o", "trace.json", options, "--", List.of(command)).succeeds();
        // Threads print in any order.
        assertThat(traced.out().lines().sorted().toList())
                .isEqualTo(alone.out().lines().sorted().toList());
        return new Run(Trace.of(Job.read(folder.resolve("trace.json"))).whole(), traced.out(), traced.err());
    }

    /** Attaches to a fixture that waits, and lets it run to its end. */
    protected Run attached(Job target, List<?> options) throws IOException {
        Job tracer = attach("-p", target.ready(1).pid(), options);
        target.go().succeeds();
        return new Run(tracer.succeeds().trace().whole(), target.out(), tracer.err());
    }

    /** Where gdb stops in a program: for each marker's place, the values at each stop. A value it cannot read is null. */
    protected Map<String, List<JsonNode>> gdb(String program, List<Marker> markers) throws IOException {
        Map<String, List<String>> lines = new HashMap<>();
        Map<String, List<JsonNode>> hits = new HashMap<>();
        for (Marker marker : markers) {
            lines.put(marker.place(), marker.expressions());
            hits.put(marker.place(), new ArrayList<>());
        }
        Job gdb = start(GDB, "-ex", "python lines = " + Trace.json(lines), "-x", fixture("line-hits.py"), program);
        assertThat(gdb.succeeds().out()).contains("exited normally");
        gdb.out()
                .lines()
                .filter(line -> line.startsWith("hit "))
                .map(line -> line.split(" ", 3))
                .forEach(words -> hits.get(words[1]).add(Trace.parse(words[2])));
        return hits;
    }

    /** The ids of all that the kernel has of one kind: "link", "prog" or "map". */
    protected List<String> inKernel(String kind) throws IOException {
        Job listing = start("bpftool", kind, "show");
        // It stops short at a link that any process is just making.
        for (int tries = 0; listing.status() != 0 && tries < 100; tries++) {
            listing = start("bpftool", kind, "show");
        }
        return listing.succeeds()
                .out()
                .lines()
                .map(line -> line.split(":", -1)[0])
                .toList();
    }

    @AfterEach
    void endJobs() {
        jobs.reversed().forEach(Job::close);
    }

    /** Runs the command HOME/bin/PROGRAM with pids of its own, and with HOME at a path where only it has that. */
    protected static List<String> contained(List<String> command) {
        String script = """
                home=${0%/bin/*} && mkdir inside && mount --bind "$home" inside && exec "inside${0#"$home"}" "$@"
                """;
        return Stream.concat(
                        Stream.of("unshare", "--pid", "--fork", "--mount-proc", "sh", "-c", script), command.stream())
                .toList();
    }
}
