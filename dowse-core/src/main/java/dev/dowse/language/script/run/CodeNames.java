package dev.dowse.language.script.run;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.abi.Abi;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.language.script.model.ValueKind;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.LongFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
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

    /** False if the record that tells of it has not been read yet. */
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
        return name.map(CodeNames::bytesOf).orElseGet(() -> "0x" + Long.toHexString(address));
    }

    private static String bytesOf(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    /** A line for each frame. As in bpftrace, a function that is inlined has none. */
    String stack(long id, ValueKind.Frames kind, int indent, UnaryOperator<String> taming) {
        if (id == 0) {
            return "";
        }
        String margin = kind.style() == ValueKind.Frames.Style.PERF
                ? "\t"
                : kind.style() == ValueKind.Frames.Style.RAW ? "" : " ".repeat(indent);
        Stack stack = stacks.getOrDefault(id, singleUses.get(id));
        if (stack == null) {
            return "\n" + margin + "[unavailable: too many stacks have come since]\n";
        }
        List<Frame> frames = (kind.isInUserCode() ? stack.frames() : stack.kernelFrames())
                .stream().filter(frame -> !frame.inlined()).toList();
        Stream<String> cut = stack
                .cut()
                .filter(_ -> kind.isInUserCode() && frames.size() < kind.limit())
                .map(why -> "[cut: " + why + "]")
                .stream();
        return Stream.concat(frames.stream().limit(kind.limit()).map(frame -> line(frame, kind)), cut)
                .map(line -> margin + taming.apply(bytesOf(line)) + "\n")
                .collect(Collectors.joining("", "\n", ""));
    }

    private static String line(Frame frame, ValueKind.Frames kind) {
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
