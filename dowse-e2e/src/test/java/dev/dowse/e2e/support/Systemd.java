package dev.dowse.e2e.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The first process of a guest, for tests tagged {@link Runner#SYSTEMD}. Closing this stops the units that it started. */
public final class Systemd implements AutoCloseable {
    private static final Path UNITS = Path.of("/run/systemd/system");

    private final EndToEnd test;
    private final List<String> started = new ArrayList<>();

    public Systemd(EndToEnd test) {
        if (System.getenv("DOWSE_GUEST") == null) {
            throw new IllegalStateException(
                    "tests install units only in a guest; use GUEST_INIT=systemd scripts/guest");
        }
        this.test = test;
    }

    /** What a command of systemctl prints, which has to succeed. */
    public String control(Object... arguments) throws IOException {
        return test.start("systemctl", List.of(arguments)).succeeds().out().strip();
    }

    public String property(String unit, String name) throws IOException {
        return control("show", "--value", "--property", name, unit);
    }

    /** Adds a unit's file or a drop-in, such as "web.service.d/more.conf". */
    public void install(String name, String text) throws IOException {
        Files.createDirectories(UNITS.resolve(name).getParent());
        Files.writeString(UNITS.resolve(name), text);
        control("daemon-reload");
    }

    public void start(String unit) throws IOException {
        started.add(unit);
        control("start", unit);
    }

    /** Starts a command as NAME.service, in the test's folder. */
    public Container run(String name, Object... command) throws IOException {
        test.start("mkfifo", name + ".in").succeeds();
        String words = Stream.of(command).map(word -> "\"" + word + "\"").collect(Collectors.joining(" "));
        install(name + ".service", """
                [Service]
                Type=exec
                WorkingDirectory=%s
                ExecStart=/bin/sh -c 'exec "$$@" <>%%N.in' sh %s
                StandardOutput=truncate:%s
                """.formatted(test.folder, words, log(name)));
        start(name);
        return running(name);
    }

    public Container restart(Container service) throws IOException {
        control("restart", service.name());
        return running(service.name());
    }

    private Container running(String name) throws IOException {
        return new Container(
                name,
                property(name, "InvocationID"),
                Integer.parseInt(property(name, "MainPID")),
                () -> Job.read(log(name)));
    }

    private Path log(String name) {
        return test.folder.resolve(name + ".out");
    }

    @Override
    public void close() throws IOException {
        for (String unit : started.reversed()) {
            control("stop", unit);
        }
    }
}
