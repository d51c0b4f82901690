package dev.dowse.output.text;

import dev.dowse.event.Event;
import dev.dowse.event.Value;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.output.text.TextBuffer.Style;
import dev.dowse.wording.Durations;
import java.util.Comparator;
import java.util.Set;

/** Lays out a request, with a line below it for each kind of request that was made for it. */
record RequestText(TextBuffer out, TextValues values, StackLines stacks) {
    /** The details that would only lengthen each line. */
    private static final Set<String> UNSHOWN = Set.of("version", "tls", "parent_span_id", "sampled");

    void write(Event.Request request) {
        if (!request.protocol().equals("http")) {
            out.ascii(request.protocol()).put(' ');
        }
        out.style(Style.NAME).text(request.name()).plain();
        request.status()
                .ifPresent(status -> out.put(' ')
                        .style(request.error().isPresent() ? Style.FAILURE : Style.FAINT)
                        .text(status.toString())
                        .plain());
        out.ascii(request.role() == Event.Request.Role.SERVER ? "  from " : "  to ")
                .text(request.peer());
        request.unfinished()
                .ifPresent(reason -> out.style(Style.FAILURE)
                        .text("  <unfinished after " + Durations.format(request.elapsedNanos()) + ": " + reason + ">")
                        .plain());
        request.details().fields().forEach(this::detail);
        request.origin().stack().ifPresent(stack -> stacks.write(stack, out));
        request.children().stream()
                .sorted(Comparator.comparingLong(children -> -children.totalNanos()))
                .forEach(this::write);
    }

    private void detail(String name, Value value) {
        if (!UNSHOWN.contains(name)) {
            out.put(' ').put(' ');
            values.begin().field(new Label(name));
            ValueBuilder.replay(value, values);
        }
    }

    private void write(Event.Request.Children children) {
        out.put('\n').ascii("%22d x  ".formatted(children.count())).text(children.protocol());
        out.put(' ').put(' ').style(Style.NAME).text(children.name()).plain();
        out.ascii("   " + Durations.format(children.totalNanos()));
        children.caller().ifPresent(caller -> out.text("  " + caller));
    }
}
