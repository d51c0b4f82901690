package dev.dowse.output.ctf;

import static dev.dowse.output.ctf.Bounds.NONE;
import static java.util.Objects.requireNonNull;

import dev.dowse.decode.syscall.Errors;
import dev.dowse.event.stream.SpanView;
import java.io.IOException;

/** Writes a syscall or a call as an entry and an exit, as LTTng does, and any other span as one event. */
final class SpanWriter {
    private final PieceWriter piece;
    private final StackWriter stacks;

    SpanWriter(PieceWriter piece, StackWriter stacks) {
        this.piece = piece;
        this.stacks = stacks;
    }

    void write(SpanView span) throws IOException {
        int stack = stacks.numberOf(span.stack());
        SpanView.Kind kind = span.kind();
        boolean isPending = span.isPending();
        String unfinished = span.unfinished();
        long start = span.timeNanos();
        long end = Math.max(start, span.endNanos());

        Encoder out = piece.begin(kindOf(kind, isPending), span, start, isPending ? end : start);
        if (stack >= 0) {
            out.extra(Extra.STACK).index(stack);
        }
        goroutine(span, out);
        if (unfinished != null) {
            out.extra(Extra.UNFINISHED).symbol(unfinished);
            out.extra(Extra.OPEN_NS).unsigned(end - start);
        }
        if (span.wasPending()) {
            out.extra(Extra.CONTINUED).truth(true);
        }
        if (span.depth() >= 0) {
            place(span, out);
        }
        boolean hasExit =
                !isPending && unfinished == null && (kind == SpanView.Kind.SYSCALL || kind == SpanView.Kind.CALL);
        out.context(span.context(), !hasExit).fields();
        if (span.hasArguments()) {
            span.arguments(out);
        }
        if (kind == SpanView.Kind.RETURN && unfinished == null) {
            span.result(out.field("ret"));
        } else if (kind == SpanView.Kind.RETURN) {
            out.field("ret").unavailable(requireNonNull(unfinished));
        }
        piece.add();
        if (hasExit) {
            exit(span, end);
        }
    }

    private static ClassKind kindOf(SpanView.Kind kind, boolean isPending) {
        return switch (kind) {
            case SYSCALL -> isPending ? ClassKind.SYSCALL_PENDING : ClassKind.SYSCALL_ENTRY;
            case CALL -> isPending ? ClassKind.CALL_PENDING : ClassKind.CALL_ENTRY;
            case PROBE -> ClassKind.PROBE;
            case RETURN -> ClassKind.RETURN;
        };
    }

    private void exit(SpanView span, long end) throws IOException {
        Encoder out = piece.beginExit(end);
        if (span.durationNanos() == SpanView.UNKNOWN) {
            out.extra(Extra.UNTIMED).truth(true);
        }
        if (span.overheadNanos() > 0) {
            out.extra(Extra.OVERHEAD_NS).unsigned(span.overheadNanos());
        }
        out.context(span.context(), true).fields().field("ret");
        SpanView.Failure failure = span.failure();
        if (failure == null) {
            span.result(out);
        } else {
            out.signed(-Errors.numberOf(failure));
            out.field("errno").symbol(failure.name().text());
        }
        piece.add();
    }

    void writeBrace(SpanView call) throws IOException {
        Encoder out = piece.begin(ClassKind.CALL_BRACE, call, call.timeNanos(), piece.latest());
        goroutine(call, out);
        place(call, out);
        out.fields();
        if (call.part() == SpanView.Part.OPENING) {
            call.arguments(out);
        }
        piece.add();
    }

    private static void goroutine(SpanView span, Encoder out) {
        if (span.goroutine() != 0) {
            out.extra(Extra.GOROUTINE).unsigned(span.goroutine());
        }
    }

    private static void place(SpanView span, Encoder out) {
        if (span.depth() > 0) {
            out.extra(Extra.DEPTH).index(span.depth());
        }
        if (span.fiber() != 0) {
            out.extra(Extra.FIBER).pointer(span.fiber());
        }
        switch (span.part()) {
            case OPENING -> out.extra(Extra.PART).symbol("opening");
            case CLOSING -> out.extra(Extra.PART).symbol("closing");
            case NONE -> out.extra(Extra.PART).symbol("none");
            case WHOLE -> {}
        }
    }
}
