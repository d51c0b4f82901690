package dev.dowse.plan.kernel;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.dowse.arch.Architecture;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Meaning;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Type;
import dev.dowse.linux.sys.SystemException;
import java.io.BufferedReader;
import java.io.FileReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A function of the kernel, at its entry or as it {@code returns}. */
public record KernelFunction(String name, boolean returns, KernelTypes types) implements KernelPlace {
    static final String OBJECT = "kernel";

    private static final Path SYMBOLS = Path.of("/proc/kallsyms");

    /** The symbols of padding, cold parts and static calls, which are not entered as functions are. */
    private static final Pattern NO_FUNCTION =
            Pattern.compile("__(pfx|cfi|SCT)_.*|.*\\.cold(\\.\\d+)?|bpf_prog_[0-9a-f]{16}.*");

    /** The function names of the kernel and its modules. Reading them needs no privileges. */
    static SortedSet<String> names() {
        try (BufferedReader symbols = new BufferedReader(new FileReader(SYMBOLS.toFile(), US_ASCII))) {
            return symbols.lines()
                    .map(line -> line.split("[ \t]", 4))
                    .filter(words -> words.length > 2 && "tTwW".contains(words[1]))
                    .map(words -> words[2])
                    .filter(NO_FUNCTION.asMatchPredicate().negate())
                    .collect(Collectors.toCollection(TreeSet::new));
        } catch (IOException | UncheckedIOException e) {
            throw new SystemException(
                    "cannot read " + SYMBOLS + "; mount /proc, or use a kernel with CONFIG_KALLSYMS", e);
        }
    }

    /** The address of any kernel symbol, a variable's too; empty if there is none or addresses are hidden. */
    public static Optional<Long> addressOf(String symbol) {
        try (BufferedReader symbols = new BufferedReader(new FileReader(SYMBOLS.toFile(), US_ASCII))) {
            return symbols.lines()
                    .filter(line -> line.contains(symbol))
                    .map(line -> line.split("[ \t]", 4))
                    .filter(words -> words.length > 2 && words[2].equals(symbol))
                    .map(words -> Long.parseUnsignedLong(words[0], 16))
                    .filter(address -> address != 0)
                    .findFirst();
        } catch (IOException | UncheckedIOException e) {
            throw new SystemException("cannot read " + SYMBOLS + "; mount /proc", e);
        }
    }

    @Override
    public String object() {
        return OBJECT;
    }

    private SequencedMap<String, Operand> parameters() {
        SequencedMap<String, Operand> parameters = new LinkedHashMap<>();
        types.prototype(name).filter(_ -> !returns).ifPresent(prototype -> {
            Iterator<Storage> places = Architecture.HOST
                    .parameters(List.copyOf(prototype.parameters().values()), prototype.result())
                    .iterator();
            prototype
                    .parameters()
                    .forEach((parameter, type) -> parameters.put(parameter, new Operand(type, places.next())));
        });
        return parameters;
    }

    @Override
    public SequencedMap<String, Meaning> usual() {
        return new LinkedHashMap<>(parameters());
    }

    @Override
    public Optional<String> signature() {
        return types.prototype(name)
                .map(prototype -> prototype.parameters().entrySet().stream()
                        .map(parameter -> declaration(parameter.getValue(), parameter.getKey()))
                        .collect(Collectors.joining(", ", declaration(prototype.result(), name) + "(", ")")));
    }

    private static String declaration(Type type, String name) {
        return type.name() + (type.name().endsWith("*") ? "" : " ") + name;
    }

    @Override
    public Optional<Operand> local(String wanted) {
        return Optional.ofNullable(parameters().get(wanted));
    }

    @Override
    public Optional<Type> type(String wanted) {
        return types.named(wanted);
    }

    @Override
    public Optional<Operand> argument(int index) {
        return returns || index >= Architecture.HOST.argumentRegisters(false).size()
                ? Optional.empty()
                : Optional.of(Operand.of(
                        CTypes.UNTYPED,
                        Architecture.HOST.register(
                                Architecture.HOST.argumentRegisters(false).get(index))));
    }

    @Override
    public Optional<Operand> result() {
        Type type = types.prototype(name).map(KernelTypes.Prototype::result).orElse(CTypes.UNTYPED);
        return returns ? Optional.of(new Operand(type, Architecture.HOST.result(type))) : Optional.empty();
    }

    @Override
    public String advice(String wanted) {
        if (returns) {
            return "a kretprobe has only ret; use kprobe: for the arguments";
        }
        return signature()
                .map(text -> "it is " + text)
                .orElse("use arg0 to arg5, since the kernel's BTF does not describe " + name);
    }

    @Override
    public Optional<RegisterNames> registers() {
        return Optional.of(Architecture.HOST);
    }
}
