package dev.dowse.decode;

import dev.dowse.abi.Abi;
import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Gives each event its depth among the open calls of its thread or goroutine. A call's opening is only shown once
 * something inside it is, so a call that is filtered out, or has nothing inside, leaves no empty pair of braces.
 */
final class Nesting {
    private final EventSink sink;
    private final Map<Integer, Long> goroutines = new HashMap<>();
    private final Map<Owner, List<ProbeView>> stacks = new HashMap<>();

    /** {@code id} is a goroutine's address or a thread's id. */
    private record Owner(int pid, long id) {}

    Nesting(EventSink sink) {
        this.sink = sink;
    }

    void accept(RecordView span) throws IOException {
        if (span instanceof ProbeView probe) {
            goroutines.compute(span.tid(), (tid, last) -> probe.goroutine() == 0 ? null : probe.goroutine());
        }
        Owner owner = new Owner(span.pid(), goroutines.getOrDefault(span.tid(), (long) span.tid()));
        span.fiber = goroutines.getOrDefault(span.tid(), 0L);
        List<ProbeView> stack = stacks.computeIfAbsent(owner, key -> new ArrayList<>());
        if (span instanceof ProbeView call
                && span.kind() == SpanView.Kind.CALL
                && span.outcome() != Abi.OUTCOME_INLINED) {
            call(call, stack);
        } else {
            show(span, stack, stack.size(), SpanView.Part.WHOLE);
        }
        if (stack.isEmpty()) {
            stacks.remove(owner);
        }
    }

    private void call(ProbeView call, List<ProbeView> stack) throws IOException {
        if (call.outcome() == Abi.OUTCOME_ENTERED) {
            // Deeper frames have been left for another stack.
            while (!stack.isEmpty() && Long.compareUnsigned(stack.getLast().frame(), call.frame()) < 0) {
                stack.removeLast();
            }
            stack.add(call.copy());
            stack.getLast().fiber = call.fiber;
            return;
        }
        int depth = stack.size() - 1;
        while (depth >= 0 && !stack.get(depth).isSameCall(call)) {
            depth--;
        }
        if (depth < 0) {
            if (call.outcome() != Abi.OUTCOME_DROPPED && !call.isPending()) {
                show(call, stack, stack.size(), SpanView.Part.WHOLE);
            }
        } else if (call.isPending()) {
            show(
                    call,
                    stack,
                    depth,
                    stack.get(depth).part == SpanView.Part.OPENING ? SpanView.Part.NONE : SpanView.Part.OPENING);
            stack.get(depth).part = SpanView.Part.OPENING;
        } else {
            boolean isOpened = stack.get(depth).part == SpanView.Part.OPENING;
            if (call.outcome() != Abi.OUTCOME_DROPPED) {
                show(call, stack, depth, isOpened ? SpanView.Part.CLOSING : SpanView.Part.WHOLE);
            } else if (isOpened) {
                sink.nesting(place(call, depth, SpanView.Part.CLOSING));
            }
            // When a thread or the trace ends, its calls do so in any order.
            stack.subList(depth, call.outcome() == Abi.OUTCOME_RETURNED ? stack.size() : depth + 1)
                    .clear();
        }
    }

    private void show(RecordView span, List<ProbeView> stack, int depth, SpanView.Part part) throws IOException {
        int opened = depth;
        while (opened > 0 && stack.get(opened - 1).part != SpanView.Part.OPENING) {
            opened--;
        }
        for (; opened < depth; opened++) {
            sink.nesting(place(stack.get(opened), opened, SpanView.Part.OPENING));
        }
        sink.span(place(span, depth, part));
    }

    private static SpanView place(RecordView span, int depth, SpanView.Part part) {
        span.depth = depth;
        span.part = part;
        return span;
    }

    void threadEnded(int tid) {
        goroutines.remove(tid);
    }
}
