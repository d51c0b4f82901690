package dev.dowse.stage.leaks;

import static java.util.Objects.requireNonNull;

import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.stage.SocketPeers;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The descriptors that one process has got, and has not closed. */
final class HeldDescriptors {
    /** A descriptor up to this one that is replaced is a redirection. */
    private static final int STANDARD_ERROR = 2;

    private static final Stack NOT_SEEN =
            new Stack(List.of(), Optional.of("got without a syscall that gives descriptors"), List.of());

    final NavigableMap<Integer, Held> all = new TreeMap<>();

    /** The numbers that a syscall has given. */
    private final BitSet explained = new BitSet();

    private List<Integer> newAtEnd = List.of();

    void endWith(List<Integer> numbers) {
        newAtEnd = numbers;
    }

    /** Takes a syscall. {@code result} is empty if it has failed, and {@code taken} is what it would have given. */
    void accept(String syscall, Value.Struct arguments, Optional<Value> result, long start, Held taken) {
        long first = arguments.fields().values().stream()
                .findFirst()
                .map(value -> value.asLong().orElse(-1))
                .orElse(-1L);
        switch (syscall) {
            // Linux closes the descriptor even if it then reports an error.
            case "close" -> close(first, first, start);
            case "close_range" -> {
                if (result.isPresent()
                        && !arguments.get("flags").asText().orElse("").contains("CLOEXEC")) {
                    close(first, arguments.get("max_fd").asLong().orElse(first), start);
                }
            }
            // A socket that does not block is connected later.
            case "connect" ->
                SocketPeers.addressesIn(arguments)
                        .findFirst()
                        .ifPresent(peer -> all.computeIfPresent(
                                (int) first, (_, socket) -> socket.named(kindOf(socket) + " to " + peer)));
            default ->
                result.ifPresent(value -> given(syscall, arguments, value)
                        .filter(given -> given.number() != first
                                || !(arguments.fields().firstEntry().getValue() instanceof Value.Descriptor))
                        .forEach(given -> add(given, syscall, arguments, taken)));
        }
    }

    private static String kindOf(Held socket) {
        return socket.name().replaceFirst("(?s)(:\\[| to ).*", "");
    }

    private static Stream<Value.Descriptor> given(String syscall, Value.Struct arguments, Value result) {
        if (result instanceof Value.Descriptor single) {
            return Stream.of(single);
        } else if (syscall.startsWith("recv")) {
            return rightsIn(arguments)
                    .map(number -> new Value.Descriptor((int) number.asLong().orElse(-1), Optional.empty()));
        }
        return arguments.fields().values().stream()
                .flatMap(HeldDescriptors::partsOf)
                .filter(Value.Descriptor.class::isInstance)
                .map(Value.Descriptor.class::cast);
    }

    private static Stream<Value> partsOf(Value value) {
        return switch (value) {
            case Value.Array array -> array.elements().stream();
            case Value.Struct struct -> struct.fields().values().stream();
            case Value.Cut cut -> partsOf(cut.start());
            default -> Stream.empty();
        };
    }

    /** The numbers in the control messages that pass descriptors. */
    private static Stream<Value> rightsIn(Value value) {
        return value instanceof Value.Struct message
                        && message.get("cmsg_type").asText().equals(Optional.of("SCM_RIGHTS"))
                ? partsOf(message.get("cmsg_data"))
                : partsOf(value).flatMap(HeldDescriptors::rightsIn);
    }

    /** A descriptor that was opened by its whole path has no name but that argument. */
    private void add(Value.Descriptor given, String syscall, Value.Struct arguments, Held taken) {
        if (given.number() < 0) {
            return;
        }
        explained.set(given.number());
        all.remove(given.number());
        if (given.number() > STANDARD_ERROR || !syscall.startsWith("dup")) {
            Optional<String> path = arguments.fields().values().stream()
                    .flatMap(value -> value instanceof Value.Text(String text) ? Stream.of(text) : Stream.empty())
                    .findFirst();
            all.put(given.number(), taken.named(given.refersTo().or(() -> path).orElse("")));
        }
    }

    private void close(long from, long to, long start) {
        if (from >= 0 && from <= Math.min(to, Integer.MAX_VALUE)) {
            all.subMap((int) from, true, (int) Math.min(to, Integer.MAX_VALUE), true)
                    .values()
                    .removeIf(held -> held.predates(start));
        }
    }

    /**
     * Compares with what the process has open now. io_uring closes and opens without a syscall, and so does a thread that
     * is not a target. A driver's ioctl can give a descriptor too.
     */
    void reconcile(Map<Integer, String> open, long time, int losses) {
        all.keySet().retainAll(open.keySet());
        all.replaceAll((number, held) -> held.name().isEmpty() ? held.named(requireNonNull(open.get(number))) : held);
        for (int number : newAtEnd) {
            String name = open.get(number);
            if (losses == 0 && name != null && !explained.get(number)) {
                all.put(number, new Held(NOT_SEEN, time, 0, name, losses));
            }
        }
    }
}
