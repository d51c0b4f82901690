package dev.dowse.e2e.support;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;

/** For tests of sessions, each of which has its own folder of them, and of the fixture {@code service}. */
public abstract class Sessions extends Servers {
    protected static final String SERVICE = fixture("service");
    protected static final String HANDLE = "call:" + SERVICE + ":handle";

    @BeforeEach
    void useOwnSessions() {
        environment.put("DOWSE_SESSIONS", folder.resolve("sessions").toString());
        environment.put("HOME", folder.toString());
    }

    /** Every session's process is one that this test has started. */
    @AfterEach
    void destroySessions() throws IOException {
        String[] files = folder.resolve("sessions").toFile().list((_, name) -> name.endsWith(".socket"));
        if (files != null && files.length > 0) {
            session("destroy", "--all");
        }
    }

    protected Job begin(Object... arguments) throws IOException {
        return start(DOWSE, "session", List.of(arguments));
    }

    protected Job session(Object... arguments) throws IOException {
        return begin(arguments).succeeds();
    }

    /** Makes a session from the lines of a file, which takes one command in place of many. */
    protected Job load(String name, Job target, String... lines) throws IOException {
        String text =
                "session %s\noutput %s\npid %d\n%s\n".formatted(name, name, target.pid(), String.join("\n", lines));
        return session("load", Files.writeString(folder.resolve(name + ".session"), text));
    }

    protected long processOf(String name) throws IOException {
        Matcher found = Pattern.compile("process +(\\d+)")
                .matcher(session("status", name).out());
        assertThat(found.find()).isTrue();
        return Long.parseLong(found.group(1));
    }

    protected Job service() throws IOException {
        return start(SERVICE).ready(1);
    }

    /** Returns when the service has done what these keys ask for. */
    protected static void press(Job service, String keys) throws IOException {
        int before = (int) service.out().lines().count();
        for (int i = 0; i < keys.length(); i++) {
            service.type(keys.charAt(i));
        }
        service.ready(before + keys.length());
    }

    protected Trace report(Object recording) throws IOException {
        return start(DOWSE, "report", "--format", "json", recording).succeeds().trace();
    }

    /** The lines for events of this name. */
    protected List<String> babeltrace(Object recording, String name) throws IOException {
        return babeltrace(recording, name, 0);
    }

    /** The same, where it has to warn of so many lost events, and of nothing else. */
    protected List<String> babeltrace(Object recording, String name, long lost) throws IOException {
        Job job = start("babeltrace2", recording).succeeds();
        List<String> warnings = job.err().lines().toList();
        assertThat(warnings).allMatch(line -> line.matches("WARNING: Tracer discarded [1-9]\\d* events? .*"));
        assertThat(warnings.stream()
                        .mapToLong(line -> Long.parseLong(line.split(" ", -1)[3]))
                        .sum())
                .isEqualTo(lost);
        return job.out()
                .lines()
                .filter(line -> line.contains(" " + name + ": "))
                .toList();
    }

    protected static List<Long> numbers(Trace trace, String argument) {
        return trace.values(argument).stream().map(JsonNode::asLong).toList();
    }

    /** The numbers from each bound up to the next: 0, 2, 5, 6 gives 0, 1, 5. */
    protected static List<Long> ranges(long... bounds) {
        return IntStream.range(0, bounds.length / 2)
                .boxed()
                .flatMap(i -> LongStream.range(bounds[2 * i], bounds[2 * i + 1]).boxed())
                .toList();
    }
}
