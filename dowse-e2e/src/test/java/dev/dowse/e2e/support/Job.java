package dev.dowse.e2e.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A process that a test started, with its output in files. */
public final class Job implements AutoCloseable {
    /** Only there to end a test that hangs; an emulated guest is slower, and a thorough run does more. */
    public static final Duration PATIENCE =
            Duration.ofSeconds(System.getenv("DOWSE_GUEST") != null || Boolean.getBoolean(Runner.THOROUGH) ? 240 : 60);

    public static final String CONTINUED = "... [continued]: ";

    private static final Pattern CALL =
            Pattern.compile("/(?<tid>\\d+) (?<continued>" + Pattern.quote(CONTINUED) + ")?(?<name>[^(]+)\\(");

    private final Process process;
    private final Path out;
    private final Path err;

    Job(ProcessBuilder builder, Path out, Path err) throws IOException {
        this.out = out;
        this.err = err;
        this.process =
                builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
    }

    public int pid() {
        return (int) process.pid();
    }

    public ProcessHandle handle() {
        return process.toHandle();
    }

    public boolean isAlive() {
        return process.isAlive();
    }

    public String out() {
        return read(out);
    }

    public String err() {
        return read(err);
    }

    public Trace trace() {
        return Trace.of(out());
    }

    /** Waits for a fixture to print "ready" for the nth time. */
    public Job ready(int times) {
        return until(
                "ready " + times + " times",
                () -> out().lines().filter("ready"::equals).count() >= times);
    }

    public Job tracing() {
        return until("tracing", () -> err().lines().anyMatch(line -> line.startsWith("dowse: tracing")));
    }

    public Job until(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        for (boolean alive = true; !condition.getAsBoolean(); alive = process.isAlive()) {
            if (!alive || System.nanoTime() - deadline > 0) {
                throw new AssertionError("never " + what + "; it printed:\n" + err() + out());
            }
            LockSupport.parkNanos(PATIENCE.toNanos() / 5000);
        }
        return this;
    }

    public Job type(char key) throws IOException {
        process.getOutputStream().write(key);
        process.getOutputStream().flush();
        return this;
    }

    /** Lets a fixture go on. */
    public Job go() throws IOException {
        return type('\n');
    }

    public Job signal(String name) throws IOException, InterruptedException {
        assertThat(new ProcessBuilder("/bin/sh", "-c", "kill -s " + name + " " + pid())
                        .start()
                        .waitFor())
                .isZero();
        return this;
    }

    public Job ended() {
        return until("ended", () -> !process.isAlive());
    }

    public int status() {
        return ended().process.exitValue();
    }

    public Job succeeds() {
        assertThat(status()).as(err()).isZero();
        return this;
    }

    /** A file of its folder in /proc. */
    public String proc(String name) {
        return read(Path.of("/proc/" + pid() + "/" + name));
    }

    /** Whether a tracer has a perf event that catches returns by the trampoline. */
    public boolean hasReturnProbe() throws IOException, InterruptedException {
        return new ProcessBuilder("grep", "-rqs", "uretprobe", "/proc/" + pid() + "/fdinfo")
                        .start()
                        .waitFor()
                == 0;
    }

    /** A file of each of its threads' folders in /proc. */
    public Stream<String> threadFiles(String name) {
        String[] tids = Path.of("/proc/" + pid() + "/task").toFile().list();
        return tids == null ? Stream.empty() : Stream.of(tids).map(tid -> proc("task/" + tid + "/" + name));
    }

    /**
     * A text trace as it would be if no call had stayed open long enough to be announced, as any can on a busy machine. An
     * announcement that its thread never continues stays, and so does a continuation of nothing.
     */
    public static String asIfQuick(String text) {
        List<String> lines = new ArrayList<>(List.of(text.split("(?<=\n)", -1)));
        Map<String, Deque<Integer>> announced = new HashMap<>();
        for (int i = 0; i < lines.size(); i++) {
            Matcher call = CALL.matcher(lines.get(i));
            if (!call.find()) {
                continue;
            }
            // A recursive call can be announced before the one around it is continued.
            String key = call.group("tid") + " " + call.group("name");
            if (lines.get(i).endsWith(") ...\n")) {
                announced.computeIfAbsent(key, _ -> new ArrayDeque<>()).push(i);
            } else if (call.group("continued") != null
                    && !announced.getOrDefault(key, new ArrayDeque<>()).isEmpty()) {
                lines.set(announced.get(key).pop(), "");
                lines.set(i, lines.get(i).replace(CONTINUED, ""));
            }
        }
        return String.join("", lines);
    }

    public static String read(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void close() {
        if (process.isAlive()) {
            process.descendants().forEach(ProcessHandle::destroyForcibly);
            process.destroyForcibly().onExit().join();
        }
    }
}
