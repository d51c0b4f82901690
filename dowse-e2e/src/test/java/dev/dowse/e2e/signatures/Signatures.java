package dev.dowse.e2e.signatures;

import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Random functions, with all that tempts an optimiser to leave the calling convention. The seed decides everything. */
public final class Signatures {
    public static final int CALLS = 2;

    sealed interface DataType {}

    enum Scalar implements DataType {
        I8,
        U8,
        I16,
        U16,
        I32,
        U32,
        I64,
        U64,
        BOOL,
        F32,
        F64;

        boolean isReal() {
            return this == F32 || this == F64;
        }
    }

    /** Its fields are m0, m1 and so on. */
    record Struct(String name, List<DataType> fields) implements DataType {}

    /** Of two elements. Only a field has one. */
    record Pair(Scalar element) implements DataType {}

    /** One number in a value, with the way to it, such as {@code .m0[1]}. */
    record Leaf(String path, Scalar type) {}

    /**
     * @param used the leaves that the function reads
     * @param numbers for each call, what each leaf is made from
     * @param isConstant whether the compiler can see that every call passes the same
     */
    record Parameter(DataType type, List<Leaf> used, List<List<Long>> numbers, boolean isConstant) {}

    /**
     * @param factors what the arguments' hash is multiplied by for each leaf; if it is constant, the leaves themselves
     * @param used the leaves that the callers read
     */
    record Result(DataType type, List<Long> factors, boolean isConstant, List<Leaf> used) {}

    /** It has at most one result. */
    record Function(String name, boolean isLocal, boolean isLeaf, List<Parameter> parameters, List<Result> result) {}

    final List<Struct> structs = new ArrayList<>();
    final List<Function> functions;
    private final Random random;

    public Signatures(long seed, int count) {
        random = new Random(seed);
        functions = IntStream.range(0, count).mapToObj(i -> function("fn" + i)).toList();
    }

    static List<Leaf> leaves(DataType type) {
        return switch (type) {
            case Scalar scalar -> List.of(new Leaf("", scalar));
            case Pair(Scalar element) -> List.of(new Leaf("[0]", element), new Leaf("[1]", element));
            case Struct struct ->
                IntStream.range(0, struct.fields().size())
                        .boxed()
                        .flatMap(i -> leaves(struct.fields().get(i)).stream()
                                .map(leaf -> new Leaf(".m" + i + leaf.path(), leaf.type())))
                        .toList();
        };
    }

    private boolean onceIn(int times) {
        return random.nextInt(times) == 0;
    }

    private static <T> List<T> several(int count, Supplier<T> maker) {
        return Stream.generate(maker).limit(count).toList();
    }

    private Function function(String name) {
        return new Function(
                name,
                !onceIn(3),
                onceIn(2),
                several(random.nextInt(onceIn(4) ? 10 : 5), this::parameter),
                several(onceIn(8) ? 0 : 1, this::result));
    }

    private Parameter parameter() {
        DataType type = onceIn(3) ? struct(true) : scalar();
        boolean isConstant = onceIn(8);
        List<Long> first = numbers(type);
        return new Parameter(type, some(type), List.of(first, isConstant ? first : numbers(type)), isConstant);
    }

    private Result result() {
        DataType type = onceIn(3) ? struct(true) : scalar();
        return new Result(type, numbers(type), onceIn(8), some(type));
    }

    private List<Long> numbers(DataType type) {
        return several(leaves(type).size(), () -> random.nextLong(Long.MAX_VALUE) | 1);
    }

    private List<Leaf> some(DataType type) {
        int way = random.nextInt(4);
        return leaves(type).stream()
                .filter(_ -> way > 1 || (way == 1 && onceIn(2)))
                .toList();
    }

    private Scalar scalar() {
        return Scalar.values()[random.nextInt(Scalar.values().length)];
    }

    private Struct struct(boolean mayNest) {
        List<DataType> fields = several(
                1 + random.nextInt(mayNest ? 4 : 2),
                () -> mayNest && onceIn(10) ? struct(false) : onceIn(10) ? new Pair(scalar()) : scalar());
        structs.add(new Struct("S" + structs.size(), fields));
        return structs.getLast();
    }
}
