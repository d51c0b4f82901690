package dev.dowse.e2e.support;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** What the JVM of the tests holds. */
public final class OwnProcess {
    private OwnProcess() {}

    /** What each refers to. */
    public static List<String> descriptors() {
        List<String> files = new ArrayList<>();
        for (String number : requireNonNull(new File("/proc/self/fd").list())) {
            try {
                files.add(
                        Files.readSymbolicLink(Path.of("/proc/self/fd", number)).toString());
            } catch (IOException e) {
                // That of the listing itself.
            }
        }
        return files;
    }

    /** The descriptors, mappings and threads of the kinds that a tracer makes. */
    public static List<String> tracingResources() {
        return Stream.of(
                        descriptors().stream()
                                .filter(file -> file.matches(
                                        ".*(bpf|perf_event|eventpoll|eventfd|pidfd|memfd|\\.so\\b|/fixtures/).*")),
                        Job.read(Path.of("/proc/self/maps"))
                                .lines()
                                .filter(line -> line.matches(".*(bpf-map|memfd|/fixtures/).*")),
                        Thread.getAllStackTraces().keySet().stream()
                                .map(Thread::getName)
                                .filter(name -> name.startsWith("dowse-")))
                .flatMap(kind -> kind)
                .sorted()
                .toList();
    }

    /** Of the thread that asks. */
    public static int threadId() throws IOException {
        return Integer.parseInt(Files.readSymbolicLink(Path.of("/proc/thread-self"))
                .getFileName()
                .toString());
    }
}
