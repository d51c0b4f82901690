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
 * Gives each span its depth among the open calls of its thread or goroutine, and every call its two braces. The stage
 * that nests calls then leaves out the braces that have nothing inside.
 */
final class CallDepths {
    private final EventSink sink;
    private final Map<Integer, Long> goroutines = new HashMap<>();
    private final Map<Owner, List<ProbeView>> stacks = new HashMap<>();

    /** {@code id} is a goroutine's address or a thread's id. */
    private record Owner(int pid, long id) {}

    CallDepths(EventSink sink) {
        this.sink = sink;
    }

    void accept(RecordView span) throws IOException {
        if (span instanceof ProbeView probe) {
            goroutines.compute(
                    span.tid(), (tid, last) -> probe.goroutineAddress() == 0 ? null : probe.goroutineAddress());
        }
        Owner owner = new Owner(span.pid(), goroutines.getOrDefault(span.tid(), (long) span.tid()));
        span.fiber = goroutines.getOrDefault(span.tid(), 0L);
        List<ProbeView> stack = stacks.computeIfAbsent(owner, key -> new ArrayList<>());
        if (!(span instanceof ProbeView call)
                || span.kind() != SpanView.Kind.CALL
                || span.outcome() == Abi.OUTCOME_INLINED) {
            sink.span(span.placed(depthInside(stack), SpanView.Part.WHOLE));
        } else if (call.outcome() == Abi.OUTCOME_ENTERED) {
            enter(call, stack);
        } else {
            resume(call, stack);
        }
        if (stack.isEmpty()) {
            stacks.remove(owner);
        }
    }

    private static int depthInside(List<ProbeView> stack) {
        return stack.isEmpty() ? 0 : stack.getLast().depth + 1;
    }

    private void enter(ProbeView call, List<ProbeView> stack) throws IOException {
        // Calls with deeper frames have been left for another stack.
        while (!stack.isEmpty() && Long.compareUnsigned(stack.getLast().frame(), call.frame()) < 0) {
            stack.removeLast();
        }
        call.depth = depthInside(stack);
        stack.add(call.opening());
        sink.nesting(stack.getLast());
    }

    /** Takes a call that is announced as pending, or has ended. A call that a filter has dropped is only a brace. */
    private void resume(ProbeView call, List<ProbeView> stack) throws IOException {
        boolean isDropped = call.outcome() == Abi.OUTCOME_DROPPED;
        int index = stack.size() - 1;
        while (index >= 0 && !stack.get(index).isSameCall(call)) {
            index--;
        }
        if (index < 0) {
            if (!isDropped && !call.isPending()) {
                sink.span(call.placed(depthInside(stack), SpanView.Part.WHOLE));
            }
        } else if (call.isPending()) {
            sink.span(call.placed(stack.get(index).depth, SpanView.Part.NONE));
        } else {
            call.placed(stack.get(index).depth, SpanView.Part.CLOSING);
            if (isDropped) {
                sink.nesting(call);
            } else {
                sink.span(call);
            }
            // When a thread or the trace ends, its calls do so in any order.
            stack.subList(index, call.outcome() == Abi.OUTCOME_RETURNED ? stack.size() : index + 1)
                    .clear();
        }
    }

    void threadEnded(int tid) {
        goroutines.remove(tid);
    }
}
