package dev.dowse.decode.syscall;

import dev.dowse.abi.Abi;
import dev.dowse.event.stream.Label;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** One syscall's name, parameters and result. A syscall such as ioctl has a variant for each of its commands. */
public final class Signature {
    /** One parameter. {@code index} is that of its register, since a variant can leave parameters out. */
    record Parameter(int index, Label name, ArgumentType type) {}

    /** Which argument holds the command, and the variants by its value under a mask. */
    record Commands(int argument, int mask, Map<Integer, Signature> variants) {
        static final Commands NONE = new Commands(0, 0, Map.of());
    }

    private final Label name;
    private final Parameter[] parameters;
    private final ArgumentType result;
    private final int flags;
    private final Commands commands;

    Signature(Label name, List<Parameter> parameters, ArgumentType result, int flags, Commands commands) {
        this.name = name;
        this.parameters = parameters.toArray(new Parameter[0]);
        this.result = result;
        this.flags = flags;
        this.commands = commands;
    }

    public Label name() {
        return name;
    }

    public boolean executes() {
        return (flags & Abi.PLAN_EXECUTES) != 0;
    }

    /** False for sigreturn, whose result is whatever the interrupted code had in that register. */
    boolean canFail() {
        return (flags & Abi.PLAN_RESTORES) == 0;
    }

    public boolean returns() {
        return (flags & Abi.PLAN_NO_RETURN) == 0;
    }

    /** Its parameters, as a filter sees them. */
    public List<Argument> arguments() {
        return Arrays.stream(parameters).map(Argument::of).toList();
    }

    public boolean takesPath() {
        return firstPath().isPresent();
    }

    /** The name of the first parameter that is a path. */
    public Optional<String> firstPath() {
        return Arrays.stream(parameters)
                .filter(p -> p.type() instanceof Strings text && text.isPath())
                .map(p -> p.name().text())
                .findFirst();
    }

    public boolean involvesDescriptor() {
        return result instanceof Descriptors
                || Arrays.stream(parameters).anyMatch(p -> p.type() instanceof Descriptors);
    }

    /** Whether the result is a new descriptor, or an argument is where two are put. */
    public boolean givesDescriptor() {
        return result instanceof Descriptors || Arrays.stream(parameters).anyMatch(p -> p.type() == Descriptors.FDPAIR);
    }

    /** A filter for the commands that give a new descriptor; empty if none does. */
    public Optional<String> whenGivesDescriptor() {
        return variants().entrySet().stream()
                .filter(variant -> variant.getValue().givesDescriptor())
                .map(variant ->
                        "((int)arg" + commands.argument() + " & " + commands.mask() + ") == " + variant.getKey())
                .reduce((one, other) -> one + " || " + other);
    }

    public Map<Integer, Signature> variants() {
        return commands.variants();
    }

    Signature variantFor(Invocation call) {
        return commands.mask() == 0
                ? this
                : variants().getOrDefault((int) call.argument(commands.argument()) & commands.mask(), this);
    }

    Parameter[] parameters() {
        return parameters;
    }

    ArgumentType result() {
        return result;
    }

    /**
     * What to copy for this syscall. With {@code directory}, a call that takes a path also describes the working
     * directory.
     */
    public CopyPlan plan(int stringLimit, boolean directory) {
        CopyPlan plan = new CopyPlan(stringLimit, flags | Abi.PLAN_SELECTED);
        plan.hasVariants(commands.argument(), commands.mask());
        for (Parameter parameter : parameters) {
            parameter.type().plan(parameter.index(), plan);
        }
        result.plan(Abi.OPERAND_RESULT, plan);
        if (directory && takesPath()) {
            Direction.IN.plan(Abi.COPY_DIRECTORY, 0, Abi.OPERAND_ONE, 0, 0, plan);
        }
        return plan;
    }

    /** The same call in the 32-bit table. */
    Signature in32Bits(Label name32) {
        List<Parameter> narrowed = Arrays.stream(parameters)
                .map(p -> new Parameter(p.index(), p.name(), p.type().in32Bits()))
                .toList();
        Map<Integer, Signature> variants = new HashMap<>();
        variants().forEach((command, variant) -> variants.put(command, variant.in32Bits(name32)));
        Commands commands32 = new Commands(commands.argument(), commands.mask(), variants);
        return new Signature(name32, narrowed, result.in32Bits(), flags, commands32);
    }
}
