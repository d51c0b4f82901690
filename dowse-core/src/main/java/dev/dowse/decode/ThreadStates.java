package dev.dowse.decode;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The states of the threads that have not ended. */
final class ThreadStates {
    private static final int RECENT = 1024;

    final WholeNames names = new WholeNames();

    private final Map<Integer, ThreadState> all = new HashMap<>();
    /** A cache of the states that were used lately, which saves boxing a key for each event. */
    private final @Nullable ThreadState[] recent = new ThreadState[RECENT];

    ThreadState get(int tid) {
        ThreadState state = recent[tid & (RECENT - 1)];
        if (state == null || state.tid != tid) {
            state = all.computeIfAbsent(tid, _ -> new ThreadState(tid, names));
            recent[tid & (RECENT - 1)] = state;
        }
        return state;
    }

    /** Gives a thread's state without beginning to keep one, since the thread may have ended. */
    ThreadState peek(int tid) {
        return all.containsKey(tid) ? get(tid) : new ThreadState(tid, names);
    }

    /** Takes a {@code struct thread_name}. */
    void rename(int tid, ByteBuffer data, int at) {
        names.learn(data, at);
        peek(tid).forgetName();
    }

    Stream<Integer> ids() {
        return all.keySet().stream();
    }

    void remove(int tid) {
        all.remove(tid);
        recent[tid & (RECENT - 1)] = null;
    }
}
