package dev.dowse.output.ctf;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The frames and stacks that a piece has defined so far. Events with the same stack share one instance. */
final class StackReader {
    private static final class Table<T> {
        final List<T> all = new ArrayList<>();
        long weight;

        void define(long number, T value, int bytes) throws Damage {
            if (number == 0) {
                all.clear();
                weight = 0;
            }
            weight += Layout.weight(bytes);
            Damage.unless(number == all.size() && weight <= Layout.HEAVIEST_STACKS, "its stacks are out of order");
            all.add(value);
        }

        T get(long number) throws Damage {
            Damage.unless(number >= 0 && number < all.size(), "a stack is used before it is defined");
            return all.get((int) number);
        }
    }

    private record Sized(Frame frame, int bytes) {}

    private final Table<Sized> frames = new Table<>();
    private final Table<Stack> stacks = new Table<>();

    /** The weight of the frames defined since the first stack was, since the stacks can keep all those in memory. */
    private long framesInUse;

    /** The stack with a number; null for a negative number. */
    @Nullable
    Stack get(long number) throws Damage {
        return number < 0 ? null : stacks.get(number);
    }

    void defineFrame(StoredEvent event) throws Damage {
        StoredFields fields = StoredFields.of(event);
        Frame frame = new Frame(
                fields.number("address"),
                fields.optionalText("function"),
                fields.optionalText("object"),
                fields.number("offset"),
                fields.number("function_offset"),
                fields.optionalText("file"),
                fields.optionalId("line"),
                fields.truth("inlined"));
        framesInUse += Layout.weight(event.size());
        Damage.unless(framesInUse <= 2 * Layout.HEAVIEST_STACKS, "its stacks have too many frames");
        frames.define(fields.number("id"), new Sized(frame, event.size()), event.size());
    }

    void defineStack(StoredEvent event) throws Damage {
        StoredFields fields = StoredFields.of(event);
        Stack stack =
                new Stack(framesOf(fields, "frames"), fields.optionalText("cut"), framesOf(fields, "kernel_frames"));
        stacks.define(fields.number("id"), stack, event.size());
        framesInUse = stacks.all.size() == 1 ? 0 : framesInUse;
    }

    private List<Frame> framesOf(StoredFields fields, String name) throws Damage {
        List<Frame> found = new ArrayList<>();
        long bytes = 0;
        for (Value element : fields.get(name, Value.Array.class).elements()) {
            Sized sized = frames.get(element instanceof Value.Unsigned(long number) ? number : -1);
            found.add(sized.frame());
            bytes += sized.bytes();
        }
        Damage.unless(bytes <= Layout.HEAVIEST_STACKS, "a stack is too large");
        return found;
    }
}
