package dev.dowse.event.profile;

import dev.dowse.event.Activity;
import dev.dowse.event.Stack;
import dev.dowse.event.Wait;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Map;
import java.util.Optional;

/** Says what waits are for, and remembers that for the stacks that come again. */
public final class WaitKinds {
    private static final int MOST_STACKS = 1 << 12;

    /**
     * What a wait's stack and syscall say.
     *
     * @param joinsPthread whether the futex is where the kernel clears a thread's id as that ends
     */
    public record Known(Optional<WaitKind> kind, Optional<AwaitedLock.Shape> lock, boolean joinsPthread) {}

    private record Call(Activity state, Optional<String> syscall) {}

    private final IdentityHashMap<Stack, Map<Call, Known>> known = new IdentityHashMap<>();

    public Known of(Wait cause, Stack stack) {
        if (known.size() >= MOST_STACKS) {
            known.clear();
        }
        return known.computeIfAbsent(stack, _ -> new HashMap<>())
                .computeIfAbsent(new Call(cause.state(), cause.syscall()), _ -> {
                    Optional<WaitKind> kind = WaitKind.of(cause, stack);
                    boolean joins = kind.equals(Optional.of(WaitKind.JOIN))
                            && AwaitedLock.calls(stack, "pthread_")
                            && AwaitedLock.calls(stack, "join")
                            && !AwaitedLock.calls(stack, "pthread_cond")
                            && !AwaitedLock.calls(stack, "sem_");
                    return new Known(kind, AwaitedLock.Shape.of(cause, stack, kind), joins);
                });
    }
}
