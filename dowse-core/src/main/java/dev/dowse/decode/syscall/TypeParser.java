package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;
import dev.dowse.event.stream.Label;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** Turns the words of the tables into types. docs/syscalls.md gives the notation. */
final class TypeParser {
    private final Map<String, String> structRows = TableFiles.byFirstWord("structs.txt");
    private final Map<String, Object> known = new HashMap<>();

    TypeParser() {
        for (Enum<?>[] family : List.<Enum<?>[]>of(
                Scalars.values(),
                Strings.values(),
                Descriptors.values(),
                Contents.Plain.values(),
                Vectors.Kind.values())) {
            for (Enum<?> member : family) {
                known.put(member.name().toLowerCase(Locale.ROOT), member);
            }
        }
        known.put("sigset", new Signals.SignalSet(8));
        known.put("wait_status", new Signals.WaitStatus(4));
        known.put("siginfo", new Signals.Info(28));
        known.put("sockaddr", new SocketAddress());
        known.put("dirents", new DirectoryEntries());
        known.put("fdset", new Contents.DescriptorSet());
    }

    /** Parses a type: a plain name, or {@code DIRECTION:WHAT}, perhaps with a {@code [COUNT]}. */
    ArgumentType type(String word) {
        int colon = word.indexOf(':');
        if (colon < 0) {
            return (ArgumentType) lookUp(word);
        }
        Direction direction = Direction.valueOf(word.substring(0, colon).toUpperCase(Locale.ROOT));
        int bracket = word.indexOf('[');
        Object what = lookUp(word.substring(colon + 1, bracket < 0 ? word.length() : bracket));
        String count = bracket < 0 ? "" : word.substring(bracket + 1, word.length() - 1);
        int operand;
        if (count.isEmpty()) {
            operand = Abi.OPERAND_ONE;
        } else if (count.startsWith("ret")) {
            operand = Abi.OPERAND_RESULT;
        } else {
            operand = lastDigit(count) + (count.startsWith("*") ? Abi.OPERAND_POINTEE : 0);
        }
        if (what instanceof Vectors.Kind kind) {
            return new Vectors(direction, kind, operand);
        }
        Contents contents = what instanceof FixedLayout shape
                ? (count.isEmpty() ? new Contents.One(shape) : new Contents.Many(shape))
                : (Contents) what;
        return new Pointer(direction, contents, operand, count.startsWith("ret<") ? lastDigit(count) : -1);
    }

    private static int lastDigit(String text) {
        return text.charAt(text.length() - 1) - '0';
    }

    private Object lookUp(String name) {
        Object found = known.get(name);
        if (found != null) {
            return found;
        }
        int slash = name.indexOf('/');
        String row = structRows.get(name);
        if (slash >= 0) {
            int size = Integer.parseInt(name.substring(slash + 1));
            found = name.startsWith("char/")
                    ? new Struct.Characters(size)
                    : new Scalar.Resized((Scalar) lookUp(name.substring(0, slash)), size);
        } else {
            found = row == null ? Constants.named(name) : struct(row);
        }
        known.put(name, found);
        return found;
    }

    /** Parses a structure's row. Fields are {@code NAME:TYPE}, each at its natural place or {@code @OFFSET}. */
    private Struct struct(String row) {
        List<Struct.Field> fields = new ArrayList<>();
        int end = 0;
        int size = 0;
        int alignment = 1;
        for (String word : TableFiles.words(row)) {
            int colon = word.indexOf(':');
            int at = word.indexOf('@');
            FixedLayout shape = (FixedLayout) lookUp(word.substring(colon + 1, at < 0 ? word.length() : at));
            int offset = at < 0 ? roundUp(end, shape.alignment()) : Integer.parseInt(word.substring(at + 1));
            fields.add(new Struct.Field(new Label(word.substring(0, colon)), offset, shape));
            end = offset + shape.size();
            size = Math.max(size, end);
            // A field off its natural place means that the structure is packed.
            alignment = Math.max(alignment, offset % shape.alignment() == 0 ? shape.alignment() : 1);
        }
        return new Struct(fields, roundUp(size, alignment), alignment);
    }

    private static int roundUp(int value, int multiple) {
        return (value + multiple - 1) / multiple * multiple;
    }
}
