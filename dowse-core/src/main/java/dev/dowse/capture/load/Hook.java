package dev.dowse.capture.load;

import dev.dowse.capture.load.PerfHooks.Point;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.BpfProgram;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.linux.sys.Errno;
import dev.dowse.linux.sys.SystemException;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * One of dowse's own programs on a tracepoint.
 *
 * @param tracepoint null unless the hook has a form for perf events; see programs.h
 */
public record Hook(String name, Skipped ifSkipped, @Nullable Point tracepoint) {
    public Hook(String name, Skipped ifSkipped) {
        this(name, ifSkipped, null);
    }

    /**
     * This hook, in its raw form if its tracepoint is crowded. Hooks that can be many use it to leave other tracers
     * room.
     */
    public Hook rawIfCrowded() {
        return throughPerf().filter(PerfHooks::isCrowded).isPresent() ? new Hook(name, ifSkipped) : this;
    }

    private Optional<Point> throughPerf() {
        return Optional.ofNullable(tracepoint).filter(_ -> PerfHooks.areUsed());
    }

    private String program() {
        return throughPerf().isPresent() ? "perf_" + name : name;
    }

    public void enable(BpfObject object) {
        object.enable(program());
    }

    public void attach(BpfPrograms bpf) {
        BpfProgram loaded = bpf.program(program());
        bpf.skips().watch(loaded, ifSkipped);
        throughPerf().ifPresentOrElse(place -> attach(bpf, loaded, place), () -> bpf.own(loaded.attach()));
    }

    @SuppressWarnings("EnumOrdinal") // Any number will do that no other tracepoint has.
    private static void attach(BpfPrograms bpf, BpfProgram loaded, Point place) {
        try {
            Descriptor event = PerfHooks.open(place);
            bpf.own(loaded.attach(event, 0));
            bpf.map("hook_events").put(place.ordinal(), event.number());
        } catch (SystemException e) {
            if (e.errno() != Errno.E2BIG) {
                throw e;
            }
            throw new SystemException(
                    "the kernel takes no more programs on a tracepoint that dowse needs; end another trace", e);
        }
    }
}
