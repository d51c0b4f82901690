package dev.dowse.event.profile;

import dev.dowse.event.Activity;
import dev.dowse.event.Stack;
import dev.dowse.event.ThreadProfile;
import java.util.IdentityHashMap;

/** Names the rows of a profile as people would: by their own frames, and by what they wait for. */
public final class RowNames {
    private final WaitKinds kinds = new WaitKinds();
    private final IdentityHashMap<Stack, String> functions = new IdentityHashMap<>();
    private final IdentityHashMap<Stack, Boolean> idle = new IdentityHashMap<>();

    /** The program's own function in a stack; without frames, why there are none. */
    public String function(Stack stack) {
        return functions.computeIfAbsent(
                stack,
                _ -> Provenance.ownFrameIn(stack.frames())
                        .map(own -> stack.frames().get(own).label())
                        .orElseGet(() -> "[" + stack.cut().orElse("kernel") + "]"));
    }

    /** What a row's thread did, in a word or two: {@code running}, {@code mutex} or {@code read}. */
    public String activity(ThreadProfile.Row row) {
        if (!row.activity().isBlocked()) {
            return row.activity() == Activity.RUNNING ? "running" : "waiting for a CPU";
        }
        return subject(row);
    }

    /** What a wait was for, and where: {@code mutex in transfer}. */
    public String wait(ThreadProfile.Row row) {
        return (row.cause().state().isBlocked() ? subject(row) : "a CPU") + " in " + function(row.stack());
    }

    private String subject(ThreadProfile.Row row) {
        return kinds.of(row.cause(), row.stack())
                .kind()
                .map(WaitKind::label)
                .or(row.cause()::syscall)
                .orElse(row.cause().state().label());
    }

    public boolean waitsForWork(ThreadProfile.Row row) {
        return row.cause().state().isBlocked() && idle.computeIfAbsent(row.stack(), _ -> IdleThreads.waitsForWork(row));
    }
}
