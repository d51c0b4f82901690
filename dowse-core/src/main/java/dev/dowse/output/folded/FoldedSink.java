package dev.dowse.output.folded;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.event.Event;
import dev.dowse.event.Stack;
import dev.dowse.event.SummaryRow;
import dev.dowse.event.Totals;
import dev.dowse.stream.EventSink;
import dev.dowse.stream.SpanView;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Writes the summary's stacks at the end: {@code comm;outermost;...;innermost COUNT}. */
public final class FoldedSink implements EventSink {
    private final OutputStream stream;

    public FoldedSink(OutputStream stream) {
        this.stream = stream;
    }

    @Override
    public void event(Event event) throws IOException {
        if (event instanceof Event.Summary summary && summary.whole()) {
            Map<String, Long> counts = new TreeMap<>();
            for (SummaryRow row : summary.rows()) {
                row.caller().ifPresent(caller -> counts.merge(fold(caller), row.count(), Long::sum));
            }
            StringBuilder text = new StringBuilder();
            counts.forEach((stack, count) ->
                    text.append(stack).append(' ').append(count).append('\n'));
            stream.write(text.toString().getBytes(UTF_8));
        }
    }

    private static String fold(SummaryRow.Caller caller) {
        Stack stack = caller.stack();
        List<String> names = new ArrayList<>(List.of(caller.comm()));
        stack.cut().ifPresent(reason -> names.add("[cut: " + reason + "]"));
        stack.frames().reversed().forEach(frame -> names.add(frame.label()));
        // Flame graphs know the kernel's frames by this ending.
        stack.kernelFrames().reversed().forEach(frame -> names.add(frame.label() + "_[k]"));
        return names.stream()
                .map(name -> name.replace(';', ':').replaceAll("\\p{Cc}", "?"))
                .collect(Collectors.joining(";"));
    }

    @Override
    public void start(Start start) {}

    @Override
    public void span(SpanView span) {}

    @Override
    public void flush() {}

    @Override
    public void end(Totals totals) throws IOException {
        stream.flush();
    }
}
