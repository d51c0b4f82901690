package dev.dowse.language.expr;

import com.google.protobuf.ByteString;
import dev.dowse.abi.Abi;
import dev.dowse.event.stream.Label;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Predicate;

/** A value taken apart into the numbers and texts that the BPF programs are to send. */
public final class Display {
    private static final int MAX_ITEMS = 32;
    private static final int USUAL_ELEMENTS = 8;
    private static final int MAX_DEPTH = 6;

    /** How many bytes to take of a text and of a buffer, and how many elements of an array. */
    public record Limits(int text, int buffer, int elements) {
        public Limits(int text, int buffer) {
            this(text, buffer, USUAL_ELEMENTS);
        }

        public Limits withLongArrays() {
            return new Limits(text, buffer, MAX_ITEMS);
        }
    }

    sealed interface Item {
        record Scalar(Term term) implements Item {}

        record Text(Characters characters, int limit) implements Item {}

        default List<Term> terms() {
            return switch (this) {
                case Scalar number -> List.of(number.term());
                case Text text -> text.characters().parts();
            };
        }

        /** A failure takes the room of a number. */
        default int largestSize() {
            return Abi.Item.BYTES + Math.max(Long.BYTES, this instanceof Text text ? text.limit() : 0);
        }
    }

    private final List<Item> items = new ArrayList<>();
    private final Limits limits;
    private final Predicate<Term> isTrue;
    private final Shape shape;

    /** {@code isTrue} says whether a term still has, at the breakpoint, the value that it has at the place. */
    public Display(Meaning meaning, Limits limits, Predicate<Term> isTrue) {
        this.limits = limits;
        this.isTrue = isTrue;
        this.shape =
                meaning instanceof Operand operand ? shapeOf(operand.referent(), 0) : shapeOf((Characters) meaning);
    }

    Shape shape() {
        return shape;
    }

    List<Item> items() {
        return items;
    }

    boolean needsReturn() {
        return items.stream().flatMap(item -> item.terms().stream()).anyMatch(Term::needsReturn);
    }

    private Shape add(Item item, Shape leaf) {
        if (Term.firstMissing(item.terms()).orElse(null) instanceof Term.Missing(String reason)) {
            return new Shape.Missing(reason);
        }
        if (!item.terms().stream().allMatch(term -> term.needsReturn() || isTrue.test(term))) {
            return new Shape.Missing("changed by an instruction that the kernel cannot probe");
        }
        items.add(item);
        return leaf;
    }

    private Shape shapeOf(Characters characters) {
        return switch (characters) {
            case Characters.Literal(ByteString bytes) -> new Shape.Literal(bytes);
            case Characters.ThreadName _ -> add(new Item.Text(characters, Abi.COMM_SIZE), new Shape.Text());
            case Characters.InMemory text -> {
                boolean isBuffer = text.form() == Characters.Form.BUFFER;
                int limit = isBuffer ? limits.buffer() : limits.text();
                // A buffer whose length was typed is wanted whole.
                if (text.length() instanceof Term.Constant(long length) && (isBuffer || length < limit)) {
                    limit = Math.clamp(length, 0, Abi.MAX_TEXT);
                }
                yield add(new Item.Text(text, limit), new Shape.Text());
            }
        };
    }

    private Shape shapeOf(Operand operand, int depth) {
        Type type = operand.type();
        Optional<Characters> text =
                Characters.in(operand).filter(found -> !(type instanceof Type.Array) || isWhole(operand, found));
        if (text.isPresent()) {
            return shapeOf(text.get());
        }
        if (type.isScalar() || (type instanceof Type.Real && (type.size() == 4 || type.size() == 8))) {
            return add(new Item.Scalar(operand.value()), new Shape.Scalar(withoutTarget(type)));
        }
        return switch (type) {
            case Type.Nothing _ -> new Shape.Nothing();
            case Type.Struct struct when depth < MAX_DEPTH -> struct(operand, struct, depth);
            case Type.Array array when depth < MAX_DEPTH -> array(operand, array, depth);
            default -> new Shape.Missing("its type cannot be shown");
        };
    }

    /** Whether an array of characters can be shown as text. One that is in registers is shown by its elements. */
    private static boolean isWhole(Operand array, Characters text) {
        return Term.firstMissing(text.parts()).isEmpty() || array.storage().read(0, 1) instanceof Term.Missing;
    }

    /**
     * Drops a pointer's target type: a plan must not refer to the debug information, which is closed before it runs.
     */
    private static Type withoutTarget(Type type) {
        return type instanceof Type.Pointer ? new Type.Nothing().pointer() : type;
    }

    private Shape struct(Operand operand, Type.Struct struct, int depth) {
        SequencedMap<String, Shape> fields = new LinkedHashMap<>();
        for (Type.Member member : struct.members()) {
            // Base classes can have fields of one name.
            fields.put(
                    fields.containsKey(member.name()) ? member.name() + "#" + fields.size() : member.name(),
                    items.size() < MAX_ITEMS
                            ? shapeOf(operand.member(member), depth + 1)
                            : new Shape.Missing("too many fields; name this one"));
        }
        return unlessAllMissing(
                fields.values(),
                new Shape.Struct(fields.keySet().stream().map(Label::new).toList(), List.copyOf(fields.values())));
    }

    private static Shape unlessAllMissing(Collection<Shape> parts, Shape whole) {
        List<Shape> kinds = parts.stream().distinct().toList();
        return kinds.size() == 1 && kinds.getFirst() instanceof Shape.Missing missing ? missing : whole;
    }

    private Shape array(Operand operand, Type.Array array, int depth) {
        List<Shape> elements = new ArrayList<>();
        while (elements.size() < Math.min(array.count(), limits.elements()) && items.size() < MAX_ITEMS) {
            elements.add(shapeOf(operand.element(array.element(), elements.size()), depth + 1));
        }
        return unlessAllMissing(elements, new Shape.Array(List.copyOf(elements), elements.size() != array.count()));
    }
}
