package dev.dowse.stack;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import dev.dowse.event.Frame;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Names the kernel's frames, from /proc/kallsyms. */
final class KernelNames {
    /** What lies between the place where an event happened and the program that took its stack. */
    private static final Pattern TRACER = Pattern.compile(
            "(__)?(bpf_(prog|trace|get_stack|dispatcher|overflow)|traceiter_|trace_sys|trace_syscall|perf_(swevent|event_overflow|sw_event|callchain)).*|___perf_sw_event");

    private final Consumer<String> notices;
    private final Map<Long, Frame> known = new HashMap<>();
    private @Nullable NavigableMap<Long, String> symbols;

    KernelNames(Consumer<String> notices) {
        this.notices = notices;
    }

    /** Without the tracer's own. */
    List<Frame> frames(long[] addresses) {
        List<Frame> frames = Arrays.stream(addresses)
                .mapToObj(address -> known.computeIfAbsent(address, this::name))
                .toList();
        int first = 0;
        for (int i = 0; i < frames.size(); i++) {
            first = TRACER.matcher(frames.get(i).function().orElse("")).matches() ? i + 1 : first;
        }
        return frames.subList(first, frames.size());
    }

    private Frame name(long address) {
        Map.Entry<Long, String> symbol = symbols().floorEntry(address - 1);
        Optional<String> name =
                Optional.ofNullable(symbol).map(Map.Entry::getValue).filter(text -> !text.isEmpty());
        return CodePoints.frame(
                address,
                name,
                "[kernel]",
                address,
                name.isPresent() ? requireNonNull(symbol).getKey() : address);
    }

    /** A symbol that is not code has no name here, and so ends the function before it. */
    private NavigableMap<Long, String> symbols() {
        if (symbols == null) {
            NavigableMap<Long, String> found = new TreeMap<>();
            try (Stream<String> lines = Files.lines(Path.of("/proc/kallsyms"), ISO_8859_1)) {
                lines.filter(line -> line.startsWith("ffff") && line.length() > 19)
                        .forEach(line -> {
                            int end = line.indexOf('\t') < 0 ? line.length() : line.indexOf('\t');
                            String name = line.substring(19, end);
                            boolean isCode = "tTwW".indexOf(line.charAt(17)) >= 0 && !name.equals("_etext");
                            found.merge(
                                    Long.parseUnsignedLong(line, 0, 16, 16),
                                    isCode ? name : "",
                                    (old, later) -> old.isEmpty() ? later : old);
                        });
            } catch (IOException | UncheckedIOException e) {
                found.clear();
            }
            if (found.isEmpty()) {
                notices.accept(
                        "kernel frames have no names, since /proc/kallsyms hides its addresses; see sysctl kernel.kptr_restrict");
            }
            symbols = found;
        }
        return symbols;
    }
}
