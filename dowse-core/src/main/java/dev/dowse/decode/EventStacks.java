package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.capture.Capture;
import dev.dowse.decode.stack.Stacks;
import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.plan.Plan;
import dev.dowse.request.Request;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;

/** Keeps each stack from its own record until that of its event. */
final class EventStacks implements AutoCloseable {
    /**
     * The most stacks that are kept for open calls, which is more than can be open at once. Any others belong to calls
     * whose records were lost.
     */
    private static final int MOST_DEFERRED = 1 << 18;

    static final Stack NOT_TAKEN = new Stack(List.of(), Optional.of("no stack was taken"), List.of());

    private record Call(int tid, long key) {}

    private final Stacks stacks;
    private final SequencedMap<Call, Stack> deferred = new LinkedHashMap<>();
    private final Set<String> said = new HashSet<>();
    private final List<Event.Notice> notices = new ArrayList<>();

    EventStacks(Plan plan, Capture capture, KnownProbes probes) {
        Request request = plan.request();
        Stacks.Options options = new Stacks.Options(
                request.tuning().maxStack(),
                request.tuning().keepsRuntimeFrames(),
                request.tuning().debugFiles().folders(),
                request.tuning().debugFiles().asksDebuginfod(),
                index -> probes.get(index).source(),
                capture::now);
        this.stacks = new Stacks(capture.mappedFiles(), capture.unwindRules(), options, message -> {
            if (said.add(message)) {
                notices.add(new Event.Notice(message));
            }
        });
    }

    Stacks stacks() {
        return stacks;
    }

    /** Takes the {@code struct stack} of a syscall, a probe or a fault. */
    void accept(ByteBuffer data, int at, ThreadState thread) {
        Stack stack = stacks.read(data, at);
        long key = data.getLong(at + Abi.Stack.KEY);
        if ((data.getChar(at + Abi.Stack.FLAGS) & Abi.STACK_DEFERRED) == 0) {
            thread.stack = stack;
            thread.stackKey = key;
            thread.rememberedStacks[data.get(at + Abi.Header.STACK)] = stack;
        } else if (deferred.put(new Call(thread.tid, key), stack) == null && deferred.size() > MOST_DEFERRED) {
            deferred.pollFirstEntry();
        }
    }

    /** The notices about the stacks that have been read since the last call. */
    List<Event.Notice> takeNotices() {
        if (notices.isEmpty()) {
            return List.of();
        }
        List<Event.Notice> due = List.copyOf(notices);
        notices.clear();
        return due;
    }

    /** The stack of the event that comes next in a thread, if that stack has this key. */
    static Stack latest(ThreadState thread, long key) {
        return thread.stack != null && thread.stackKey == key ? thread.stack : NOT_TAKEN;
    }

    static Stack of(SyscallView call) {
        int memory = call.data.get(call.at + Abi.Header.STACK);
        return memory == 0
                ? latest(call.thread, call.timeNanos())
                : Objects.requireNonNullElse(call.thread.rememberedStacks[memory], NOT_TAKEN);
    }

    /** The stack that a call has begun with, which is then forgotten. */
    Stack take(int tid, long key) {
        return Objects.requireNonNullElse(deferred.remove(new Call(tid, key)), NOT_TAKEN);
    }

    Stack of(ProbeView probe) {
        long key = probe.data.getLong(probe.at + Abi.Span.RESULT);
        if (!probe.has(Abi.SPAN_STACKED)) {
            return latest(probe.thread, key);
        }
        Call call = new Call(probe.tid(), key);
        boolean isOpen = probe.isPending() || probe.outcome() == Abi.OUTCOME_ENTERED;
        return Objects.requireNonNullElse(isOpen ? deferred.get(call) : deferred.remove(call), NOT_TAKEN);
    }

    @Override
    public void close() {
        stacks.close();
    }
}
