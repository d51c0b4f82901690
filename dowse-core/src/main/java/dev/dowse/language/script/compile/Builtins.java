package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Architecture;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Compiler;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Names;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.AttachPoint;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.plan.kernel.KernelTypes;
import dev.dowse.request.EventSpec;
import dev.dowse.wording.Setting;
import dev.dowse.wording.Suggestions;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The names that a script has without declaring them. Each can also be called, as in {@code pid()}. */
record Builtins(Lowering lowering) {
    static final Set<String> NAMES = Set.of(
            "pid",
            "tid",
            "uid",
            "gid",
            "username",
            "comm",
            "cpu",
            "ncpus",
            "numaid",
            "cpid",
            "has_cpid",
            "cgroup",
            "curtask",
            "nsecs",
            "elapsed",
            "jiffies",
            "rand",
            "usermode",
            "arg0",
            "args",
            "retval",
            "func",
            "probe",
            "probetype",
            "ustack",
            "kstack");

    private static final Pattern ARGUMENT = Pattern.compile("(s?)arg(\\d{1,3})");
    private static final int ARGUMENT_REGISTERS = 6;

    private ProbeHit hit() {
        return lowering.hit;
    }

    CompiledValue named(Syntax.Name name) {
        return builtin(name)
                .or(() -> lowering.types.ownEnumerator(name.name()))
                .or(() -> global(name.name())
                        .<CompiledValue>map(operand -> new CompiledValue.Foreign(operand.referent())))
                .or(() -> lowering.types.systemConstant(name.name()))
                .orElseThrow(() -> new ExpressionException(
                        name.at(), "there is no '" + name.name() + "' here; " + advice(name.name())));
    }

    /** A global of user code is found from the place of the function's entry, which a return does not have. */
    Optional<Operand> global(String name) {
        return hit().names().filter(_ -> !hit().isReturn()).flatMap(names -> names.global(name));
    }

    private String advice(String name) {
        if (!hit().isReturn()
                && hit().names().flatMap(names -> names.local(name)).isPresent()) {
            return "write args." + name;
        }
        return lowering.macros
                .formsOf(name)
                .map("write "::concat)
                .orElseGet(() -> name.equals(name.toUpperCase(Locale.ROOT))
                        ? "#define it above the probes"
                        : Suggestions.orElse(
                                name, NAMES.stream().sorted().toList(), "a variable starts with $, and a map with @"));
    }

    Optional<CompiledValue> builtin(Syntax.Name name) {
        String word = name.name().replaceFirst("^__builtin_", "");
        Matcher argument = ARGUMENT.matcher(word);
        if (argument.matches()) {
            return Optional.of(argument(
                    name,
                    Integer.parseInt(argument.group(2)) + (argument.group(1).isEmpty() ? 0 : ARGUMENT_REGISTERS)));
        }
        OptionalInt command = lowering.findings.command;
        return Optional.ofNullable(
                switch (word) {
                    case "true", "false" -> CompiledValue.Whole.truth(word.equals("true"));
                    case "NULL", "nullptr", "nil" -> new CompiledValue.Whole(new Type.Nothing().pointer(), Term.of(0));
                    case "pid" -> input(Abi.INPUT_PID);
                    case "tid" -> input(Abi.INPUT_TID);
                    case "cpu" -> input(Abi.INPUT_CPU);
                    case "nsecs" -> input(Abi.INPUT_TIME);
                    case "elapsed" -> asked(Abi.ASK_ELAPSED);
                    case "jiffies" -> asked(Abi.ASK_JIFFIES);
                    case "numaid" -> asked(Abi.ASK_NODE);
                    case "uid" -> asked(Abi.ASK_USER);
                    case "gid" -> asked(Abi.ASK_GROUP);
                    case "cgroup" -> asked(Abi.ASK_CGROUP);
                    case "rand" -> asked(Abi.ASK_RANDOM);
                    case "username" ->
                        CompiledValue.Compound.of(
                                new ValueKind.UserName(), asked(Abi.ASK_USER).number());
                    case "ncpus" -> CompiledValue.Whole.unsigned(Term.of(BpfObject.possibleCpus()));
                    case "curtask" ->
                        new CompiledValue.Whole(task(), asked(Abi.ASK_TASK).number());
                    case "comm" ->
                        ScratchValues.load(new ValueKind.Text(Abi.COMM_SIZE - 1, false, false), Abi.SCRIPT_COMM);
                    case "has_cpid" -> CompiledValue.Whole.truth(command.isPresent());
                    case "cpid" -> {
                        if (command.isEmpty() && !lowering.isDead()) {
                            throw absent(name, "start a command with " + Setting.SCRIPT_COMMAND);
                        }
                        yield CompiledValue.Whole.unsigned(Term.of(command.orElse(0)));
                    }
                    case "usermode" -> CompiledValue.Whole.unsigned(isInUserMode());
                    case "retval" -> result(name);
                    case "func" ->
                        CompiledValue.Text.encoding(hit().function()
                                        .orElseThrow(() -> absent(name, "only probes on functions have it")))
                                .foreign();
                    case "probe" -> CompiledValue.Text.encoding(hit().probe()).foreign();
                    case "probetype" ->
                        CompiledValue.Text.encoding(
                                hit().point() instanceof AttachPoint.Edge
                                        ? "special"
                                        : hit().probe().replaceFirst(":.*", ""));
                    case "ustack", "kstack" -> stack(new Arguments(new Syntax.Call(name.at(), word, List.of())));
                    case "args" -> allFields(name);
                    case "ctx" ->
                        throw new ExpressionException(name.at(), "ctx is not supported; use args, argN or reg()");
                    default -> null;
                });
    }

    private static CompiledValue.Whole input(int index) {
        return CompiledValue.Whole.unsigned(new Term.Input(index));
    }

    static CompiledValue.Whole asked(int question) {
        return CompiledValue.Whole.unsigned(Steps.step(Abi.STEP_ASK, question));
    }

    private Type task() {
        String name = "struct task_struct";
        KernelTypes kernel = lowering.findings.kernel;
        return new Type.Pointer(
                name + " *", () -> kernel.named(name).orElse(Type.unknown(name)), Type.Pointer.Role.ADDRESS);
    }

    /** The kernel's addresses are the negative ones. */
    private Term isInUserMode() {
        return switch (hit().point()) {
            case AttachPoint.Code code -> Term.of(code.kind().isInKernel() ? 0 : 1);
            case AttachPoint point ->
                point.hasThread() ? Term.Input.IP.apply(Operator.LESS_SIGNED, 0).not() : Term.of(1);
        };
    }

    private ExpressionException absent(Syntax.Name name, String advice) {
        return new ExpressionException(
                name.at(), "there is no " + name.name() + " in " + hit().probe() + "; " + advice);
    }

    /** The value of retval: the whole result register, whatever the function's type. */
    private CompiledValue result(Syntax.Name name) {
        if (!hit().isReturn()) {
            throw absent(
                    name,
                    hit().is(EventSpec.Probe.Kind.TRACEPOINT)
                            ? "a syscall's exit has args.ret"
                            : "only uretprobe: and kretprobe: have it");
        }
        return CompiledValue.Whole.unsigned(
                new Term.Result(Architecture.HOST.resultRegisters().getFirst()));
    }

    private Names arguments(Syntax.Name name) {
        if (hit().isReturn()) {
            throw absent(name, "keep it in a map on entry, as in @first[tid] = arg0");
        }
        return hit().names()
                .orElseThrow(() -> hit().isFound()
                        ? absent(name, "only probes in code have arguments")
                        : lowering.findings.unchecked(name.at()));
    }

    private CompiledValue argument(Syntax.Name name, int index) {
        if (!hit().isFound() && !hit().isReturn()) {
            return input(Abi.INPUT_IP);
        }
        Names names = arguments(name);
        Operand operand = names.argument(index).orElseThrow(() -> absent(name, names.advice(name.name())));
        return CompiledValue.Whole.unsigned(Compiler.scalar(name, operand).value());
    }

    /** A tracepoint's field, or a function's parameter. A syscall's integer arguments are whole registers, as in bpftrace. */
    Operand field(Syntax.Member member) {
        Names names = arguments(new Syntax.Name(member.owner().at(), "args"));
        Operand field = names.local(member.name())
                .orElseThrow(() -> new ExpressionException(
                        member.at(), "args has no '" + member.name() + "'; " + names.advice(member.name())));
        boolean isRegister = hit().probe().startsWith("tracepoint:syscalls:sys_enter_")
                && !member.name().equals("__syscall_nr")
                && !(field.type() instanceof Type.Pointer);
        return isRegister ? new Operand(CTypes.UNTYPED, field.storage()) : field;
    }

    /** {@code args} as a whole is a record. */
    private CompiledValue allFields(Syntax.Name args) {
        List<String> names = arguments(args).parameterNames();
        if (names.isEmpty()) {
            throw absent(args, "it has no parameters that are known by name, so use argN");
        }
        return CompiledValue.Compound.tuple(
                names.stream()
                        .map(name -> new CompiledValue.Foreign(field(new Syntax.Member(args.at(), args, name))))
                        .map(field -> lowering.expressions.read(args.at(), field))
                        .toList(),
                names);
    }

    /** Compiles reg(). bpftrace leaves the "r" off a register's name. */
    CompiledValue register(Syntax name) {
        String given = lowering.expressions.quoted(name).toStringUtf8().replaceFirst("^pc$", "ip");
        if (!hit().point().hasThread() || hit().is(EventSpec.Probe.Kind.TRACEPOINT)) {
            throw new ExpressionException(
                    name.at(), "there are no registers in " + hit().probe() + "; use another probe");
        }
        return CompiledValue.Whole.unsigned(Stream.of("r" + given, given)
                .flatMap(spelling -> Architecture.HOST.registerNamed(spelling).stream())
                .findFirst()
                .orElseThrow(() -> new ExpressionException(
                        name.at(),
                        "this is not a register; write reg(\""
                                + Architecture.HOST.exampleRegisters().getFirst() + "\")")));
    }

    CompiledValue stack(Arguments arguments) {
        String function = arguments.call().function();
        arguments.require(0, 2, function + "(limit), " + function + "(perf) or " + function + "(perf, limit)");
        if (!hit().point().hasThread()) {
            throw new ExpressionException(
                    arguments.call().at(),
                    hit().probe() + " runs in dowse, and has no stack to show; use profile: or a probe in code");
        }
        String style = lowering.findings.program.config().stackMode();
        int limit = Integer.MAX_VALUE;
        for (Syntax argument : arguments.from(0)) {
            Optional<String> word =
                    lowering.expressions.word(argument).filter(name -> name.matches("bpftrace|perf|raw"));
            style = word.orElse(style);
            limit = word.isPresent()
                    ? limit
                    : Math.clamp(lowering.expressions.constant(argument), 0, Integer.MAX_VALUE);
        }
        boolean isInUserCode = function.endsWith("ustack");
        lowering.findings.namesCode = true;
        lowering.findings.namesUserCode |= isInUserCode;
        return CompiledValue.Compound.of(
                new ValueKind.Frames(
                        isInUserCode, limit, ValueKind.Frames.Style.valueOf(style.toUpperCase(Locale.ROOT))),
                new Term.Input(isInUserCode ? Abi.INPUT_USER_STACK : Abi.INPUT_KERNEL_STACK));
    }
}
