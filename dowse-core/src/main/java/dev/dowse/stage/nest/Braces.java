package dev.dowse.stage.nest;

import dev.dowse.event.stream.EventSink;
import dev.dowse.event.stream.SpanView;
import dev.dowse.stage.Feed;
import dev.dowse.stage.Stage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Holds back a call's opening brace until something inside the call is shown. So a call that is filtered out, or has
 * nothing inside, leaves no empty pair of braces.
 */
public final class Braces extends Stage {
    /** A recording can have any number of openings without closings, whereas the BPF programs bound the open calls. */
    private static final long MOST_BYTES_HELD = 32 << 20;

    private static final int BYTES_OF_A_VIEW = 256;

    private record Owner(int pid, long id) {}

    private static final class Open {
        final SpanView brace;
        boolean isShown;

        Open(SpanView brace) {
            this.brace = brace;
        }
    }

    private final Map<Owner, List<Open>> stacks = new HashMap<>();
    private final long mostBytesHeld;
    private long bytesHeld;

    public Braces(Feed feed, EventSink next) {
        super(next);
        this.mostBytesHeld = feed.isLive() ? Long.MAX_VALUE : MOST_BYTES_HELD;
    }

    @Override
    public void span(SpanView span) throws IOException {
        accept(span, true);
    }

    @Override
    public void nesting(SpanView call) throws IOException {
        accept(call, false);
    }

    private void accept(SpanView span, boolean isSelected) throws IOException {
        if (bytesHeld > mostBytesHeld) {
            stacks.clear();
            bytesHeld = 0;
        }
        Owner owner = new Owner(span.pid(), span.fiber() != 0 ? span.fiber() : span.tid());
        List<Open> stack = stacks.computeIfAbsent(owner, _ -> new ArrayList<>());
        if (span.part() == SpanView.Part.OPENING) {
            while (!stack.isEmpty() && stack.getLast().brace.depth() >= span.depth()) {
                remove(stack, stack.size() - 1);
            }
            stack.add(new Open(span.opening()));
            bytesHeld += span.size() + BYTES_OF_A_VIEW;
        }
        int index = span.part() == SpanView.Part.WHOLE ? -1 : indexOf(span, stack);
        if (index < 0 && isSelected) {
            show(span, SpanView.Part.WHOLE, stack);
        } else if (index >= 0 && span.part() == SpanView.Part.CLOSING) {
            close(span, isSelected, stack, index);
        } else if (isSelected) {
            show(span, stack.get(index).isShown ? SpanView.Part.NONE : SpanView.Part.OPENING, stack);
            stack.get(index).isShown = true;
        }
        if (stack.isEmpty()) {
            stacks.remove(owner);
        }
    }

    private void close(SpanView call, boolean isSelected, List<Open> stack, int index) throws IOException {
        boolean isOpened = stack.get(index).isShown;
        if (isSelected) {
            show(call, isOpened ? SpanView.Part.CLOSING : SpanView.Part.WHOLE, stack);
        } else if (isOpened) {
            next.nesting(call);
        }
        // A call that has returned has left all deeper ones, whether or not their ends were seen.
        while (isSelected && call.unfinished() == null && stack.size() > index + 1) {
            remove(stack, stack.size() - 1);
        }
        remove(stack, index);
    }

    private void remove(List<Open> stack, int index) {
        bytesHeld -= stack.remove(index).brace.size() + BYTES_OF_A_VIEW;
    }

    /** The index of a call among the open ones; negative if its opening was in a piece that is gone. */
    private static int indexOf(SpanView call, List<Open> stack) {
        int index = stack.size() - 1;
        while (index >= 0
                && !(stack.get(index).brace.timeNanos() == call.timeNanos()
                        && stack.get(index)
                                .brace
                                .name()
                                .text()
                                .equals(call.name().text()))) {
            index--;
        }
        return index;
    }

    private void show(SpanView span, SpanView.Part part, List<Open> stack) throws IOException {
        int end = stack.size();
        while (end > 0 && stack.get(end - 1).brace.depth() >= span.depth()) {
            end--;
        }
        int first = end;
        while (first > 0 && !stack.get(first - 1).isShown) {
            first--;
        }
        for (Open around : stack.subList(first, end)) {
            next.nesting(around.brace);
            around.isShown = true;
        }
        next.span(span.placed(span.depth(), part));
    }
}
