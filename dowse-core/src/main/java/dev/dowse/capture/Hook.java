package dev.dowse.capture;

import dev.dowse.capture.PerfHooks.Point;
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
 * @param tracepoint only of a hook that has a form for perf events; see programs.h
 */
record Hook(String name, Skipped ifSkipped, @Nullable Point tracepoint) {
    Hook(String name, Skipped ifSkipped) {
        this(name, ifSkipped, null);
    }

    /** For hooks that can be many, so that they leave other tracers room. */
    Hook rawIfCrowded() {
        return throughPerf().filter(PerfHooks::isCrowded).isPresent() ? new Hook(name, ifSkipped) : this;
    }

    private Optional<Point> throughPerf() {
        return Optional.ofNullable(tracepoint).filter(_ -> PerfHooks.areUsed());
    }

    private String program() {
        return throughPerf().isPresent() ? "perf_" + name : name;
    }

    void enable(BpfObject object) {
        object.enable(program());
    }

    void attach(BpfPrograms kernel) {
        BpfProgram loaded = kernel.program(program());
        kernel.skips().watch(loaded, ifSkipped);
        throughPerf().ifPresentOrElse(place -> attach(kernel, loaded, place), () -> kernel.own(loaded.attach()));
    }

    @SuppressWarnings("EnumOrdinal") // Any number will do that no other tracepoint has.
    private static void attach(BpfPrograms kernel, BpfProgram loaded, Point place) {
        try {
            Descriptor event = PerfHooks.open(place);
            kernel.own(loaded.attach(event, 0));
            kernel.map("hook_events").put(place.ordinal(), event.number());
        } catch (SystemException e) {
            if (e.errno() != Errno.E2BIG) {
                throw e;
            }
            throw new SystemException(
                    "the kernel takes no more programs on a tracepoint that dowse needs; end another trace", e);
        }
    }
}
