package dev.dowse.language.script.run;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.linux.sys.ByteStrings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** The stacks and the functions that a script's ids stand for. */
final class CodeNames {
    /** A copied stack is nearly always used at once; only a map's value keeps its id for longer. */
    private static final int MOST_SINGLE_USES = 1 << 18;

    private final Map<Long, Stack> stacks = new HashMap<>();
    private final SequencedMap<Long, Stack> singleUses = new LinkedHashMap<>();
    private final Map<Long, Optional<String>> functions = new HashMap<>();
    private LongFunction<Optional<String>> inKernel = _ -> Optional.empty();

    void nameKernelBy(LongFunction<Optional<String>> names) {
        inKernel = names;
    }

    void add(long id, Stack stack) {
        ((id & Abi.ID_SINGLE_USE) == 0 ? stacks : singleUses).put(id, stack);
        if (singleUses.size() > MOST_SINGLE_USES) {
            singleUses.pollFirstEntry();
        }
    }

    void add(long id, Optional<String> function) {
        functions.put(id, function);
    }

    /** Whether an id is known; false if the record that tells of it has not been read yet. */
    boolean knows(long id) {
        return id == 0 || (id & Abi.ID_SINGLE_USE) != 0 || stacks.containsKey(id) || functions.containsKey(id);
    }

    String function(long id, long address) {
        return nameOr(functions.getOrDefault(id, Optional.empty()), address);
    }

    String kernelFunction(long address) {
        return nameOr(inKernel.apply(address), address);
    }

    private static String nameOr(Optional<String> name, long address) {
        return name.orElseGet(() -> "0x" + Long.toHexString(address));
    }

    /** A stack's text, with a line for each frame. As in bpftrace, a native function that is inlined has none. */
    ByteString stack(long id, ValueKind.Frames kind, int indent, UnaryOperator<ByteString> taming) {
        if (id == 0) {
            return ByteString.EMPTY;
        }
        String margin = kind.style() == ValueKind.Frames.Style.PERF
                ? "\t"
                : kind.style() == ValueKind.Frames.Style.RAW ? "" : " ".repeat(indent);
        Stack stack = stacks.getOrDefault(id, singleUses.get(id));
        if (stack == null) {
            return ByteString.copyFromUtf8("\n" + margin + "[unavailable: too many stacks have come since]\n");
        }
        List<Frame> frames = (kind.isInUserCode() ? stack.frames() : stack.kernelFrames())
                .stream()
                        .filter(frame -> !frame.inlined() || frame.runtime().isPresent())
                        .toList();
        Stream<String> cut = stack
                .cut()
                .filter(_ -> kind.isInUserCode() && frames.size() < kind.limit())
                .map(why -> "[cut: " + why + "]")
                .stream();
        Stream<ByteString> lines = Stream.concat(
                        frames.stream().limit(kind.limit()).map(frame -> line(frame, kind)), cut)
                .map(line -> ByteStrings.concat(margin, taming.apply(ByteString.copyFromUtf8(line)), "\n"));
        return ByteStrings.concat("\n", ByteStrings.join("", lines));
    }

    private static String line(Frame frame, ValueKind.Frames kind) {
        // A runtime's frame, or one that stands for others, has no address to show in any style.
        if (frame.address() == 0) {
            return frame.label()
                    + frame.source().map(source -> " (" + source + ")").orElse("");
        }
        String address = Long.toHexString(frame.address());
        String place = frame.function()
                .map(name -> name + "+" + (frame.offset() - frame.functionOffset()))
                .orElseGet(frame::label);
        return switch (kind.style()) {
            case BPFTRACE -> place;
            case RAW -> address;
            case PERF ->
                address + " " + place
                        + (kind.isInUserCode() ? " (" + frame.object().orElse("[unknown]") + ")" : "");
        };
    }
}
