package dev.dowse.language.script.compile;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Architecture;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Characters;
import dev.dowse.language.expr.Compiler;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Names;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.request.EventSpec;
import dev.dowse.wording.Setting;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The names that a script has without declaring them. */
record Builtins(ProbeHit hit, SymbolTable findings) {
    static final List<String> NAMES = List.of(
            "pid", "tid", "uid", "gid", "comm", "cpu", "cpid", "cgroup", "curtask", "nsecs", "elapsed", "rand", "arg0",
            "args", "retval", "func", "probe", "ustack", "kstack");

    private static final Pattern ARGUMENT = Pattern.compile("(s?)arg(\\d{1,2})");
    private static final Pattern INTEGER = Pattern.compile("-?(0[xX]\\p{XDigit}{1,16}|0[0-7]{0,21}|[1-9]\\d{0,19})");
    private static final int ARGUMENT_REGISTERS = 6;

    Optional<CompiledValue> named(Syntax.Name name) {
        Matcher argument = ARGUMENT.matcher(name.name());
        if (argument.matches()) {
            return Optional.of(argument(
                    name,
                    Integer.parseInt(argument.group(2)) + (argument.group(1).isEmpty() ? 0 : ARGUMENT_REGISTERS)));
        }
        return Optional.ofNullable(
                switch (name.name()) {
                    case "pid" -> input(Abi.INPUT_PID);
                    case "tid" -> input(Abi.INPUT_TID);
                    case "cpu" -> input(Abi.INPUT_CPU);
                    case "nsecs" -> input(Abi.INPUT_TIME);
                    case "elapsed" -> asked(Abi.ASK_ELAPSED);
                    case "uid" -> asked(Abi.ASK_USER);
                    case "gid" -> asked(Abi.ASK_GROUP);
                    case "cgroup" -> asked(Abi.ASK_CGROUP);
                    case "rand" -> asked(Abi.ASK_RANDOM);
                    case "curtask" ->
                        new CompiledValue.Whole(task(), asked(Abi.ASK_TASK).number());
                    case "comm" -> new CompiledValue.Text(new Characters.ThreadName(), Abi.COMM_SIZE - 1);
                    case "cpid" ->
                        CompiledValue.Whole.unsigned(Term.of(findings.command.orElseThrow(
                                () -> absent(name, "start a command with " + Setting.SCRIPT_COMMAND))));
                    case "retval" -> result(name);
                    case "func" ->
                        CompiledValue.Text.encoding(hit.function()
                                        .orElseThrow(() -> absent(name, "only probes on functions have it")))
                                .foreign();
                    case "probe" -> CompiledValue.Text.encoding(hit.probe()).foreign();
                    case "ustack", "kstack" ->
                        stack(
                                name.at(),
                                new ValueKind.Frames(
                                        name.name().equals("ustack"),
                                        Integer.MAX_VALUE,
                                        ValueKind.Frames.Style.BPFTRACE));
                    case "args" ->
                        throw new ExpressionException(
                                name.at(), "args is not a value; name one of its fields, as in args.fd");
                    case "username", "numaid", "jiffies", "ctx" ->
                        throw new ExpressionException(
                                name.at(), name.name() + " is not supported; the manual lists the built-in names");
                    default -> null;
                });
    }

    private static CompiledValue.Whole input(int index) {
        return CompiledValue.Whole.unsigned(new Term.Input(index));
    }

    private static CompiledValue.Whole asked(int question) {
        return CompiledValue.Whole.unsigned(Steps.step(Abi.STEP_ASK, question));
    }

    private Type task() {
        String name = "struct task_struct";
        return new Type.Pointer(
                name + " *", () -> findings.kernel.named(name).orElse(Type.unknown(name)), Type.Pointer.Role.ADDRESS);
    }

    private ExpressionException absent(Syntax.Name name, String advice) {
        return new ExpressionException(name.at(), "there is no " + name.name() + " in " + hit.probe() + "; " + advice);
    }

    /** The value of retval: the whole result register, whatever the function's type. */
    private CompiledValue result(Syntax.Name name) {
        if (!hit.isReturn()) {
            throw absent(
                    name,
                    hit.is(EventSpec.Probe.Kind.TRACEPOINT)
                            ? "a syscall's exit has args.ret"
                            : "only uretprobe: and kretprobe: have it");
        }
        return CompiledValue.Whole.unsigned(
                new Term.Result(Architecture.HOST.resultRegisters().getFirst()));
    }

    private Names arguments(Syntax.Name name) {
        if (hit.isReturn()) {
            throw absent(name, "keep it in a map on entry, as in @first[tid] = arg0");
        }
        return hit.names().orElseThrow(() -> absent(name, "only probes in code have arguments"));
    }

    private CompiledValue argument(Syntax.Name name, int index) {
        Names names = arguments(name);
        Operand operand = names.argument(index).orElseThrow(() -> absent(name, names.advice(name.name())));
        return CompiledValue.Whole.unsigned(Compiler.scalar(name, operand).value());
    }

    /** A tracepoint's field, or a function's parameter. A syscall's integer arguments are whole registers, as in bpftrace. */
    Operand field(Syntax.Name args, Syntax.Member member) {
        Names names = arguments(args);
        Operand field = names.local(member.name())
                .orElseThrow(() -> new ExpressionException(
                        member.at(), "args has no '" + member.name() + "'; " + names.advice(member.name())));
        boolean isRegister = hit.probe().startsWith("tracepoint:syscalls:sys_enter_")
                && !member.name().equals("__syscall_nr")
                && !(field.type() instanceof Type.Pointer);
        return isRegister ? new Operand(CTypes.UNTYPED, field.storage()) : field;
    }

    CompiledValue stack(int at, ValueKind.Frames kind) {
        if (!hit.point().hasThread()) {
            throw new ExpressionException(
                    at, hit.probe() + " runs in dowse, and has no stack to show; use profile: or a probe in code");
        }
        findings.namesCode = true;
        findings.namesUserCode |= kind.isInUserCode();
        return CompiledValue.Compound.of(
                kind, new Term.Input(kind.isInUserCode() ? Abi.INPUT_USER_STACK : Abi.INPUT_KERNEL_STACK));
    }

    /** A positional parameter as a number. One that was not given is 0. */
    CompiledValue parameter(Syntax.Parameter parameter) {
        if (parameter.number() == 0) {
            return CompiledValue.Whole.signed(
                    Term.of(findings.script.parameters().size()));
        }
        String given = findings.script.parameter(parameter.number()).orElse("0");
        if (!INTEGER.matcher(given).matches()) {
            throw new ExpressionException(
                    parameter.at(),
                    "$" + parameter.number() + " is '" + given + "', which is not a number; write str($"
                            + parameter.number() + ")");
        }
        try {
            long size = ((Syntax.Numeral) Syntax.parse(given.replace("-", ""))).value();
            return CompiledValue.Whole.signed(Term.of(given.startsWith("-") ? -size : size));
        } catch (ExpressionException e) {
            throw new ExpressionException(parameter.at(), requireNonNull(e.getMessage()));
        }
    }
}
