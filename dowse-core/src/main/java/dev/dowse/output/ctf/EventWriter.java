package dev.dowse.output.ctf;

import dev.dowse.decode.syscall.Signals;
import dev.dowse.event.Event;
import dev.dowse.event.Location;
import dev.dowse.event.Origin;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.event.Wait;
import dev.dowse.event.stream.ValueBuilder;
import java.io.IOException;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * Writes the events that are not spans: in LTTng's layout where it has one, and otherwise as they describe themselves.
 * {@link EventReader} is its mirror.
 */
final class EventWriter {
    private final PieceWriter piece;
    private final StackWriter stacks;

    EventWriter(PieceWriter piece, StackWriter stacks) {
        this.piece = piece;
        this.stacks = stacks;
    }

    void write(Event event) throws IOException {
        switch (event) {
            case Event.Fork(Origin origin, int child) -> {
                Encoder out = begin(ClassKind.FORK, origin);
                out.field("parent_comm").text(origin.comm());
                out.field("parent_tid").signed(origin.tid());
                out.field("parent_pid").signed(origin.pid());
                out.field("child_comm").text(origin.comm());
                out.field("child_tid").signed(child);
                out.field("child_pid").signed(child);
            }
            case Event.Exec(Origin origin, Value filename, Value argv) -> {
                Encoder out = begin(ClassKind.EXEC, origin);
                ValueBuilder.replay(filename, out.field("filename"));
                out.field("tid").signed(origin.tid());
                ValueBuilder.replay(argv, out.field("argv"));
            }
            case Event.Signal(Origin origin, String name, Value.Struct info) -> {
                Encoder out = begin(ClassKind.SIGNAL, origin);
                Signals.numberOf(name).ifPresent(number -> out.field("sig").signed(number));
                out.field("name").symbol(name);
                ValueBuilder.replay(info, out.field("info"));
            }
            case Event.Exit exit -> exit(exit);
            case Event.Fault fault -> fault(fault);
            case Event.Described described -> described(described);
            case Event.Lost(String reason, OptionalLong count) -> {
                Encoder out = piece.begin(ClassKind.LOST);
                out.field("reason").text(reason);
                count.ifPresent(known -> out.field("count").unsigned(known));
                piece.countLost(count.orElse(0));
            }
            case Event.Notice(String message) ->
                piece.begin(ClassKind.NOTICE).field("message").text(message);
            case Event.Span _, Event.Summary _, Event.Profile _, Event.Report _ ->
                throw new IllegalArgumentException("a recording has no place for " + event);
        }
        piece.add();
    }

    private Encoder begin(ClassKind kind, Origin origin) throws IOException {
        return begin(EventClass.Subject.of(kind), origin, false);
    }

    private Encoder begin(EventClass.Subject subject, Origin origin, boolean isSum) throws IOException {
        int stack = stacks.numberOf(origin.stack().orElse(null));
        // Sums come in no order, and would each take a stream.

        Encoder out = piece.begin(subject, origin, isSum ? piece.latest() : 0);
        if (stack >= 0) {
            out.extra(Extra.STACK).index(stack);
        }
        out.optional(Extra.INSIDE.field, origin.inside());
        out.optional(Extra.TITLE.field, origin.processTitle());
        origin.goroutine().ifPresent(id -> out.extra(Extra.GOROUTINE).unsigned(id));
        return out.context(origin.context().orElse(null), true).fields();
    }

    private void exit(Event.Exit exit) throws IOException {
        Encoder out = begin(ClassKind.EXIT, exit.origin());
        out.field("comm").text(exit.origin().comm());
        out.field("tid").signed(exit.origin().tid());
        exit.code().ifPresent(code -> out.field("code").signed(code));
        exit.signal().ifPresent(signal -> out.field("signal").symbol(signal));
        out.field("core_dumped").truth(exit.coreDumped());
        out.field("cpu_ns").unsigned(exit.cpuNanos());
    }

    private void fault(Event.Fault fault) throws IOException {
        Encoder out = begin(fault.inKernel() ? ClassKind.KERNEL_FAULT : ClassKind.USER_FAULT, fault.origin());
        location("address", fault.address(), out);
        location("ip", fault.instruction(), out);
        out.field("major").truth(fault.major());
    }

    private static void location(String name, Location location, Encoder out) {
        out.field(name).pointer(location.address());
        out.optional(name + "_mapping", location.mapping());
        location.offset().ifPresent(offset -> out.field(name + "_offset").register(offset));
        out.optional(name + "_function", location.function());
    }

    private void described(Event.Described event) throws IOException {
        Optional<Wait> cause = event instanceof Event.Waiting waits ? Optional.of(waits.cause()) : Optional.empty();
        // A stack is an event of its own, so it is written before this one begins.
        int wakerStack = stacks.numberOf(wakerStack(cause.orElse(Wait.NONE)));
        Encoder out = begin(EventClass.Subject.of(event.type()), event.origin(), event.isSum());
        event.fields().fields().forEach((name, value) -> ValueBuilder.replay(value, out.field(name)));
        cause.ifPresent(wait -> cause(wait, wakerStack, out));
    }

    static @Nullable Stack wakerStack(Wait cause) {
        return cause.waker().flatMap(Wait.Waker::stack).orElse(null);
    }

    static void cause(Wait cause, int wakerStack, Encoder out) {
        out.field("state").symbol(cause.state().label());
        out.optional("syscall", cause.syscall());
        out.optional("awaited", cause.awaited());
        cause.variable().ifPresent(variable -> {
            out.field("variable").text(variable.name());
            out.field("variable_offset").unsigned(variable.offset());
        });
        cause.waker().ifPresent(waker -> {
            out.field("waker_is_interrupt").truth(waker.isInterrupt());
            out.field("waker_pid").signed(waker.pid());
            out.field("waker_tid").signed(waker.tid());
            out.field("waker_comm").text(waker.comm());
        });
        if (wakerStack >= 0) {
            out.field("waker_stack").index(wakerStack);
        }
    }
}
