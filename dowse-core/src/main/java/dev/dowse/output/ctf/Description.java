package dev.dowse.output.ctf;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.stream.EventSink;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SequencedMap;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What a piece's environment block says of its recording.
 *
 * @param piece counted from 1
 * @param pieceNanos when the piece began
 */
public record Description(EventSink.Start start, Set<Content> contents, int piece, long pieceNanos) {
    static final String FORMAT = "dowse_format";

    /** A bound on times: no clock gets this far, and sums of times below it do not overflow. */
    static final long END_OF_TIME = 1L << 61;

    /** What was asked for, whether or not any came. */
    public enum Content {
        /** Syscalls, probes or faults. */
        EVENTS,
        /** The stacks of those events. */
        STACKS,
        CALLS,
        NESTING,
        OFF_CPU,
        ON_CPU,
        /**
         * A profile of each interval, in place of waits and samples. Such a recording lasts for weeks, so each of its
         * pieces has its own idea of the time of day, and they need not share a clock.
         */
        PROFILES
    }

    public boolean has(Content content) {
        return contents.contains(content);
    }

    long clockOffsetNanos() {
        return Duration.between(Instant.EPOCH, start.wallTime()).toNanos() - start.timeNanos();
    }

    /** A time of another piece of the recording, on this piece's clock. */
    long translate(long nanos, Description other) {
        return has(Content.PROFILES)
                ? Math.clamp(nanos + other.clockOffsetNanos() - clockOffsetNanos(), 0, END_OF_TIME)
                : nanos;
    }

    /** The time of day of a time on this piece's clock. */
    public Instant instantOf(long nanos) {
        return start.wallTime().plusNanos(nanos - start.timeNanos());
    }

    /** The entries of the environment block, with LTTng's names for the host. */
    SequencedMap<String, Object> environment() throws IOException {
        SequencedMap<String, Object> values = new LinkedHashMap<>();
        values.put(FORMAT, Layout.VERSION);
        values.put("tracer_name", "dowse");
        values.put("domain", "kernel");
        values.put("hostname", ofKernel("hostname"));
        values.put("sysname", ofKernel("ostype"));
        values.put("kernel_release", ofKernel("osrelease"));
        values.put("kernel_version", ofKernel("version"));
        values.put("dowse_start_ns", start.timeNanos());
        values.put("dowse_wall_time", start.wallTime().toString());
        values.put("dowse_syscall_period_ns", start.samplePeriodNanos());
        values.put(
                "dowse_contents",
                contents.stream().sorted().map(ClassLine::nameOf).collect(Collectors.joining(" ")));
        values.put("dowse_piece", piece);
        values.put("dowse_piece_start_ns", pieceNanos);
        return values;
    }

    private static String ofKernel(String name) throws IOException {
        // These files give nothing after a first read, however short that is.
        try (InputStream file = Files.newInputStream(Path.of("/proc/sys/kernel", name))) {
            return new String(file.readNBytes(1024), UTF_8).strip();
        }
    }

    static Description of(Map<String, String> environment) throws Damage {
        List<String> words =
                List.of(environment.getOrDefault("dowse_contents", "").split(" ", -1));
        try {
            return new Description(
                    new EventSink.Start(
                            nanos(environment, "dowse_start_ns"),
                            wallTime(environment),
                            nanos(environment, "dowse_syscall_period_ns")),
                    Arrays.stream(Content.values())
                            .filter(content -> words.contains(ClassLine.nameOf(content)))
                            .collect(Collectors.toSet()),
                    Integer.parseInt(environment.getOrDefault("dowse_piece", "")),
                    nanos(environment, "dowse_piece_start_ns"));
        } catch (NumberFormatException | DateTimeException e) {
            throw new Damage("its metadata has an incomplete environment block");
        }
    }

    private static Instant wallTime(Map<String, String> environment) throws Damage {
        Instant time = Instant.parse(environment.getOrDefault("dowse_wall_time", ""));
        Damage.unless(
                Duration.between(Instant.EPOCH, time).abs().compareTo(Duration.ofNanos(END_OF_TIME)) < 0,
                "its metadata has an impossible dowse_wall_time");
        return time;
    }

    private static long nanos(Map<String, String> environment, String name) throws Damage {
        long nanos = Long.parseLong(environment.getOrDefault(name, ""));
        Damage.unless(nanos >= 0 && nanos < END_OF_TIME, "its metadata has an impossible " + name);
        return nanos;
    }
}
