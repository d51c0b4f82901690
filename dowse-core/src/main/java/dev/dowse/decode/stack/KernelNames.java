package dev.dowse.decode.stack;

import dev.dowse.event.Frame;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Names the kernel's frames, from /proc/kallsyms. */
final class KernelNames {
    /** The functions that lie between the place of an event and the BPF program that took its stack. */
    private static final Pattern TRACER = Pattern.compile(
            "(__)?(bpf_(prog|trace|get_stack|dispatcher|overflow)|traceiter_|perf_trace_|perf_syscall_|trace_call_bpf|kprobe_(perf_func|dispatcher|ftrace_handler)|trace_sys|trace_syscall|perf_(swevent|event_overflow|sw_event|callchain)).*|___perf_sw_event");

    private final Consumer<String> notices;
    private final Map<Long, Frame> known = new HashMap<>();
    private final Set<Long> ofTracer = new HashSet<>();
    private @Nullable KernelSymbols symbols;

    KernelNames(Consumer<String> notices) {
        this.notices = notices;
    }

    /** Names the frames of a kernel stack, leaving out the tracer's own. */
    List<Frame> frames(long[] addresses) {
        List<Frame> frames = Arrays.stream(addresses)
                .mapToObj(address -> known.computeIfAbsent(address, this::name))
                .toList();
        int first = 0;
        for (int i = 0; i < frames.size(); i++) {
            first = ofTracer.contains(addresses[i]) ? i + 1 : first;
        }
        return frames.subList(first, frames.size());
    }

    Optional<String> functionAt(long address) {
        // A frame's address is that after a call.
        return known.computeIfAbsent(address + 1, this::name).function();
    }

    private Frame name(long address) {
        if (symbols == null) {
            symbols = new KernelSymbols();
            if (symbols.isEmpty()) {
                notices.accept(
                        "kernel frames have no names, since /proc/kallsyms hides its addresses; see sysctl kernel.kptr_restrict");
            }
        }
        Optional<KernelSymbols.Symbol> symbol = symbols.at(address - 1);
        Frame frame = CodePoints.frame(
                address,
                symbol.map(KernelSymbols.Symbol::name),
                "[kernel]",
                address,
                symbol.map(KernelSymbols.Symbol::start).orElse(address));
        if (TRACER.matcher(frame.function().orElse("")).matches()) {
            ofTracer.add(address);
        }
        return frame;
    }
}
