package dev.dowse.capture.sources;

import dev.dowse.capture.load.BpfPrograms;
import dev.dowse.capture.load.Hook;
import dev.dowse.capture.load.PerfHooks;
import dev.dowse.capture.load.Source;
import dev.dowse.capture.rings.Skipped;
import dev.dowse.linux.kernel.Btf;
import dev.dowse.linux.sys.BpfObject;
import java.util.List;
import java.util.Set;

/** Hooks the syscalls that move a socket's bytes, and io_uring's completions, whose bytes it can only tell of. */
public final class SocketSource implements Source {
    private static final List<Hook> HOOKS = List.of(
            new Hook("socket_exit", Skipped.SYSCALLS, PerfHooks.Point.SYS_EXIT),
            new Hook("socket_entry", Skipped.SYSCALLS, PerfHooks.Point.SYS_ENTER));

    private final boolean hasIoUring = Btf.read()
            .filter(kernel -> !kernel.structures(Set.of("io_kiocb")).isEmpty())
            .isPresent();

    @Override
    public void prepare(BpfObject object) {
        HOOKS.forEach(hook -> hook.enable(object));
        if (hasIoUring) {
            object.enable("ring_completion");
        }
    }

    @Override
    public void attach(BpfPrograms bpf) {
        HOOKS.forEach(hook -> hook.attach(bpf));
        // Skips of this hook are not watched for, since a connection's next completion says the same.
        if (hasIoUring) {
            bpf.own(bpf.program("ring_completion").attach());
        }
    }
}
