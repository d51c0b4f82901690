package dev.dowse.plan.kernel;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.Meaning;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One of the kernel's static events, with the fields that its format file declares. */
public final class Tracepoint implements KernelPlace {
    private static final Pattern ID = Pattern.compile("^ID: (\\d+)$", Pattern.MULTILINE);
    private static final Pattern FIELD = Pattern.compile(
            "field:(?<place>__(?:data|rel)_loc )?(?<type>[^;]*?) ?\\b(?<name>\\w+)(?:\\[(?<count>[^;]*)])?;"
                    + "\\s*offset:(?<offset>\\d+);\\s*size:(?<size>\\d+);\\s*signed:(?<signed>\\d);");
    private static final Term RECORD = new Term.Input(Abi.INPUT_RECORD);

    private final String subsystem;
    private final String name;
    private final long id;
    private final KernelTypes types;
    private final SequencedMap<String, Operand> fields = new LinkedHashMap<>();
    private final SequencedMap<String, Meaning> shown = new LinkedHashMap<>();
    private final List<String> declarations = new ArrayList<>();
    private final List<Integer> texts = new ArrayList<>();

    Tracepoint(String subsystem, String name, String format, KernelTypes types) {
        this.subsystem = subsystem;
        this.name = name;
        this.types = types;
        Matcher number = ID.matcher(format);
        this.id = number.find() ? Long.parseLong(number.group(1)) : -1;
        // A BPF program gets neither the common fields, nor the copies of a syscall's strings.
        FIELD.matcher(format)
                .results()
                .filter(field -> !field.group("name").startsWith("common_"))
                .filter(field -> field.group("place") == null || !subsystem.equals("syscalls"))
                .forEach(this::add);
    }

    private void add(MatchResult field) {
        String label = field.group("name");
        String spelling = field.group("type").replace("[]", "").strip();
        int size = Integer.parseInt(field.group("size"));
        boolean signed = field.group("signed").equals("1");
        Term address = RECORD.plus(Long.parseLong(field.group("offset")));
        String count = field.group("count");
        if (field.group("place") != null) {
            // The field holds the data's length and offset: from the record's start, or from this field's end.
            Term start = field.group("place").startsWith("__rel") ? address.plus(size) : RECORD;
            Term data = start.apply(Operator.ADD, Term.load(address, Short.BYTES));
            Type element = CTypes.named(spelling).filter(Type::isScalar).orElse(CTypes.whole("u8", 1, false));
            fields.put(label, Operand.of(element.pointer(), data));
            shown.put(
                    label,
                    new Characters.InMemory(
                            data,
                            Term.load(address.plus(Short.BYTES), Short.BYTES),
                            element.isCharacter() ? Characters.Form.TERMINATED : Characters.Form.BUFFER));
        } else {
            Type type = count == null ? scalar(spelling, size, signed) : array(spelling, count, size, signed);
            Operand value = new Operand(type, Storage.at(address));
            fields.put(label, value);
            if (type instanceof Type.Pointer pointer && pointer.role() == Type.Pointer.Role.TEXT) {
                texts.add(Integer.valueOf(field.group("offset")));
            }
            shown.put(label, value);
        }
        boolean isArray = count != null || field.group("place") != null;
        declarations.add(spelling
                + (spelling.endsWith("*") ? "" : " ")
                + label
                + (isArray ? "[" + Objects.requireNonNullElse(count, "") + "]" : ""));
    }

    private Type scalar(String spelling, int size, boolean signed) {
        String bare = CTypes.unqualified(spelling);
        if (spelling.contains("*") && size == Long.BYTES) {
            String target = bare.replaceFirst(" ?\\*$", "");
            return new Type.Pointer(
                    spelling,
                    () -> CTypes.named(target).or(() -> types.named(target)).orElse(Type.unknown(target)),
                    spelling.matches("const char \\*( ?const)?") ? Type.Pointer.Role.TEXT : Type.Pointer.Role.ADDRESS);
        }
        // A syscall's arguments each take a word, whatever their types.
        return CTypes.named(bare)
                .or(() -> bare.startsWith("enum ") ? types.named(bare) : Optional.empty())
                .filter(type -> type.isScalar() && type.size() <= size)
                .orElseGet(() -> size <= Long.BYTES
                        ? CTypes.whole(spelling, size, signed)
                        : new Type.Array(spelling, CTypes.whole("u8", 1, false), size));
    }

    /** The type of an array field. Older kernels give the count as it is written in their source. */
    private Type array(String spelling, String count, int size, boolean signed) {
        int each = count.matches("[1-9]\\d{0,5}")
                ? size / Integer.parseInt(count)
                : CTypes.named(spelling).map(type -> (int) type.size()).orElse(1);
        Type element = scalar(spelling, Math.max(1, each), signed);
        return new Type.Array(spelling + "[" + count + "]", element, size / Math.max(1, each));
    }

    /** The offsets of the fields that point to read-only strings ({@code const char *}). */
    public List<Integer> texts() {
        return List.copyOf(texts);
    }

    /** The id by which a perf event names the tracepoint; negative if it cannot be a perf event. */
    public long id() {
        return id;
    }

    @Override
    public String object() {
        return subsystem;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public SequencedMap<String, Meaning> usual() {
        return shown;
    }

    @Override
    public Optional<String> signature() {
        return Optional.of(String.join(", ", declarations));
    }

    @Override
    public Optional<Operand> local(String wanted) {
        return Optional.ofNullable(fields.get(wanted));
    }

    @Override
    public Optional<Type> type(String wanted) {
        return types.named(wanted);
    }

    @Override
    public Optional<Operand> argument(int index) {
        return Optional.empty();
    }

    @Override
    public Optional<Operand> result() {
        return Optional.empty();
    }

    @Override
    public String advice(String wanted) {
        return subsystem + ":" + name + " has " + (fields.isEmpty() ? "no fields" : String.join(", ", fields.keySet()));
    }
}
