package dev.dowse.decode.syscall;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Architecture;
import dev.dowse.event.stream.Label;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The native syscalls and the 32-bit ones. Signatures are built when they are first asked for. */
public final class SyscallTable {
    private static final List<String> FAMILIES =
            List.of("files", "descriptors", "memory", "processes", "signals", "time", "waiting", "sockets", "control");

    private static final SyscallTable INSTANCE = new SyscallTable();

    /** A syscall's place in the BPF programs' plans, and its name. */
    public record Entry(int id, String name) {}

    private final List<Entry> entries = new ArrayList<>();
    private final Map<Integer, String> names = new HashMap<>();
    private final Map<String, String> kernelRows = new HashMap<>();
    private final Map<String, String> decoderRows = new HashMap<>();
    private final Map<String, List<String>> variantRows = new HashMap<>();
    private final Map<String, String> groups = TableFiles.byFirstWord("groups.txt");
    private final TypeParser types = new TypeParser();
    private final @Nullable Signature[] signatures = new Signature[Abi.OTHER_SYSCALLS];

    private SyscallTable() {
        TableFiles.byFirstWord(Architecture.HOST.syscallTable(false)).forEach((name, row) -> {
            int space = (row + " ").indexOf(' ');
            add(Integer.parseInt(row, 0, space, 10), name);
            kernelRows.put(name, row.substring(space));
        });
        TableFiles.byFirstWord(Architecture.HOST.syscallTable(true))
                .forEach((name, row) -> add(Abi.COMPAT_BASE + Integer.parseInt(row), name));
        for (String family : FAMILIES) {
            for (String line : TableFiles.lines("families/" + family + ".txt")) {
                int end = (line + " ").indexOf(' ');
                int equals = line.lastIndexOf('=', end);
                if (equals < 0) {
                    decoderRows.put(line.substring(0, end), line.substring(end));
                } else {
                    variantRows
                            .computeIfAbsent(line.substring(0, equals), name -> new ArrayList<>())
                            .add(line.substring(equals + 1));
                }
            }
        }
    }

    public static SyscallTable get() {
        return INSTANCE;
    }

    private void add(int id, String name) {
        entries.add(new Entry(id, name));
        names.put(id, name);
    }

    public List<Entry> entries() {
        return Collections.unmodifiableList(entries);
    }

    /** The names of the calls that have a decoder of their own. */
    Set<String> decodedInDepth() {
        return Collections.unmodifiableSet(decoderRows.keySet());
    }

    /** A list from groups.txt, such as {@code %network}; empty if there is none of that name. */
    public List<String> group(String name) {
        return TableFiles.words(groups.getOrDefault(name, ""));
    }

    public Set<String> groupNames() {
        return Collections.unmodifiableSet(groups.keySet());
    }

    /** The signature for the syscall number in a register, which can be anything. */
    public Signature signature(int number, boolean compat) {
        if (number < 0 || number >= Abi.COMPAT_BASE) {
            return raw("syscall_" + Integer.toUnsignedString(number));
        }
        return signature(compat ? number + Abi.COMPAT_BASE : number);
    }

    public Signature signature(int id) {
        // A signature is immutable, so another thread's is safe to use as soon as it can be seen.
        Signature signature = signatures[id];
        return signature != null ? signature : build(id);
    }

    private synchronized Signature build(int id) {
        String name = names.get(id);
        Signature signature;
        if (name == null) {
            signature = raw("syscall_" + id % Abi.COMPAT_BASE);
        } else if (id < Abi.COMPAT_BASE) {
            signature = parse(name);
        } else {
            String twin = groups.getOrDefault("32:" + name, name);
            signature = kernelRows.containsKey(twin) && !isIn("32:different", name)
                    ? parse(twin).in32Bits(new Label(name))
                    : raw(name);
        }
        signatures[id] = signature;
        return signature;
    }

    private Signature raw(String name) {
        List<Signature.Parameter> registers = new ArrayList<>();
        for (int i = 0; i < Abi.ARGUMENTS; i++) {
            registers.add(new Signature.Parameter(i, new Label("arg" + i), Scalars.HEX));
        }
        return new Signature(new Label(name), registers, Scalars.LONG, flagsOf(name), Signature.Commands.NONE);
    }

    private boolean isIn(String group, String name) {
        return (" " + groups.get(group) + " ").contains(" " + name + " ");
    }

    private int flagsOf(String name) {
        return (isIn("never_returns", name) ? Abi.PLAN_NO_RETURN : 0)
                | (isIn("executes", name) ? Abi.PLAN_EXECUTES : 0)
                | (isIn("forks", name) ? Abi.PLAN_FORKS : 0)
                | (isIn("restores", name) ? Abi.PLAN_RESTORES : 0);
    }

    private Signature parse(String name) {
        List<Signature.Parameter> parameters = new ArrayList<>();
        for (String word : TableFiles.words(requireNonNull(kernelRows.get(name)))) {
            int colon = word.indexOf(':');
            Label label = new Label(word.substring(0, colon));
            parameters.add(new Signature.Parameter(parameters.size(), label, types.type(word.substring(colon + 1))));
        }
        List<String> row = TableFiles.words(decoderRows.getOrDefault(name, ""));
        int by = row.indexOf("by");
        List<String> own = by < 0 ? row : row.subList(0, by);
        List<Signature.Parameter> refined = refine(parameters, own);
        ArgumentType result = resultIn(own, Scalars.LONG);
        Signature.Commands commands =
                by < 0 ? Signature.Commands.NONE : commands(name, row.get(by + 1), refined, result);
        return new Signature(new Label(name), refined, result, flagsOf(name), commands);
    }

    /** Parses a syscall's variants. {@code choice} is an argument's index, perhaps with {@code &MASK}. */
    private Signature.Commands commands(
            String name, String choice, List<Signature.Parameter> base, ArgumentType result) {
        int argument = choice.charAt(0) - '0';
        int mask = choice.length() == 1 ? -1 : Integer.decode(choice.substring(2));
        Map<Integer, Signature> variants = new HashMap<>();
        for (String line : requireNonNull(variantRows.get(name))) {
            List<String> words = TableFiles.words(line);
            List<String> row = words.subList(1, words.size());
            Signature variant = new Signature(
                    new Label(name), refine(base, row), resultIn(row, result), 0, Signature.Commands.NONE);
            for (String command : words.getFirst().split(",", -1)) {
                long value = Character.isDigit(command.charAt(0))
                        ? Long.decode(command)
                        : ((Constants) base.get(argument).type()).valueOf(command);
                variants.put((int) value, variant);
            }
        }
        return new Signature.Commands(argument, mask, variants);
    }

    /**
     * Applies a table's row to parameters. Each word keeps a parameter ({@code _}), drops it ({@code -}), or gives its
     * {@code [NAME=]TYPE}.
     */
    private List<Signature.Parameter> refine(List<Signature.Parameter> base, List<String> row) {
        int count = row.contains("=") ? row.indexOf("=") : row.size();
        if (count > base.size()) {
            throw new IllegalStateException(
                    "'" + String.join(" ", row) + "' has more types than its call has arguments");
        }
        List<Signature.Parameter> refined = new ArrayList<>();
        for (int i = 0; i < base.size(); i++) {
            String word = i < count ? row.get(i) : "_";
            Signature.Parameter parameter = base.get(i);
            int equals = word.indexOf('=');
            if (word.equals("_")) {
                refined.add(parameter);
            } else if (!word.equals("-")) {
                Label label = equals < 0 ? parameter.name() : new Label(word.substring(0, equals));
                refined.add(new Signature.Parameter(parameter.index(), label, types.type(word.substring(equals + 1))));
            }
        }
        return refined;
    }

    private ArgumentType resultIn(List<String> row, ArgumentType otherwise) {
        return row.contains("=") ? types.type(row.getLast()) : otherwise;
    }
}
