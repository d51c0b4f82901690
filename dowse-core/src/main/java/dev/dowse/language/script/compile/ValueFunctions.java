package dev.dowse.language.script.compile;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Operator;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.NameTable;
import dev.dowse.language.script.model.Timeform;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.language.script.syntax.Macro;
import dev.dowse.wording.Suggestions;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the function that gives a call its value. Those on strings, and those that need no probe, are in other files. */
record ValueFunctions(Lowering lowering) {
    private static final List<String> NAMES = List.of(
            "strftime",
            "usym",
            "ksym",
            "ntop",
            "macaddr",
            "bswap",
            "reg",
            "ustack",
            "kstack",
            "nsecs",
            "has_key",
            "len",
            "delete",
            "strerror",
            "syscall_name",
            "signal_name",
            "cgroup_path",
            "uaddr");

    CompiledValue call(Syntax.Call call) {
        Arguments arguments = new Arguments(call);
        return own(arguments)
                .or(() -> new TextFunctions(lowering).call(arguments))
                .or(() -> new StaticFunctions(lowering).call(arguments))
                .or(() -> arguments.count() == 0
                        ? new Builtins(lowering).builtin(new Syntax.Name(call.at(), call.function()))
                        : Optional.empty())
                .orElseThrow(() -> new ExpressionException(call.at(), refusal(call.function())));
    }

    private Optional<CompiledValue> own(Arguments arguments) {
        Expressions expressions = lowering.expressions;
        String name = arguments.call().function();
        return Optional.ofNullable(
                switch (name) {
                    case "strftime" -> moment(arguments.require(2, 2, "strftime(\"%H:%M:%S\", nsecs)"));
                    case "usym", "ksym" -> symbol(arguments.only("address"), name.equals("usym"));
                    case "ustack", "dw_ustack", "kstack" -> new Builtins(lowering).stack(arguments);
                    case "reg" -> new Builtins(lowering).register(arguments.only("\"name\""));
                    case "uaddr" -> addressInProgram(arguments.only("\"name\""));
                    case "ntop" -> ipAddress(arguments.require(1, 2, "ntop(address) or ntop(family, address)"));
                    case "macaddr" -> macAddress(arguments.only("address"));
                    case "bswap" -> swapped(arguments.call().at(), expressions.whole(arguments.only("number")));
                    case "uptr", "kptr" -> expressions.whole(arguments.only("pointer"));
                    case "nsecs" -> arguments.count() == 0 ? null : time(arguments.only("clock"));
                    case "pid", "tid" -> arguments.count() == 0 ? null : id(arguments);
                    case "strerror" -> named(NameTable.ERRORS, arguments.only("number"));
                    case "syscall_name" -> named(NameTable.SYSCALLS, arguments.only("number"));
                    case "signal_name" -> named(NameTable.SIGNALS, arguments.only("number"));
                    case "cgroup_path" ->
                        cgroupPath(arguments.require(1, 2, "cgroup_path(id) or cgroup_path(id, \"unified\")"));
                    case "__pid_level" -> Builtins.asked(Abi.ASK_PID_LEVEL);
                    case "len" -> length(arguments.only("@map"));
                    case "has_key" -> {
                        String form = "has_key(@map, key)";
                        MapAccess.Entry entry = lowering.maps.named(arguments.require(2, 2, form), form);
                        yield CompiledValue.Whole.truth(entry.exists()).after(entry.keying());
                    }
                    case "delete" ->
                        lowering.effects.saved(
                                arguments.call().at(),
                                CompiledValue.Whole.truth(lowering.maps.delete(arguments, true)));
                    default -> null;
                });
    }

    private String refusal(String name) {
        if (Aggregates.has(name)) {
            return name + "() can only be assigned to a map; write @name = " + name + "(...)";
        }
        if (Procedures.NAMES.contains(name)) {
            return name + "() gives no value; make it a statement of its own";
        }
        return switch (name) {
            case "system",
                    "signal",
                    "signal_thread",
                    "override",
                    "write_user",
                    "unwatch",
                    "skboutput",
                    "socket_cookie" -> name + "() is refused, since a script only watches; act on its output";
            case String _ when Builtins.NAMES.contains(name) -> name + " takes no argument; leave it out";
            default ->
                lowering.macros
                        .formsOf(name)
                        .map(forms -> name + " does not take these arguments; write " + forms)
                        .orElseGet(() -> "there is no function " + name + "; "
                                + Suggestions.orElse(name, allNames(), "the manual lists them"));
        };
    }

    private List<String> allNames() {
        return Stream.concat(
                        Stream.of(NAMES, TextFunctions.NAMES, StaticFunctions.NAMES, Procedures.NAMES, Aggregates.NAMES)
                                .flatMap(Collection::stream),
                        Stream.of(lowering.findings.program, Library.program())
                                .flatMap(program -> program.macros().stream())
                                .map(Macro::name))
                .sorted()
                .toList();
    }

    private CompiledValue length(Syntax source) {
        if (lowering.maps.targetOf(source).isEmpty()) {
            throw new ExpressionException(
                    source.at(), "this takes a map; a string has strlen(), and a stack's depth is not known yet");
        }
        return CompiledValue.Whole.signed(
                lowering.maps.visit(Abi.STEP_MAP_LIST, lowering.maps.listed(source), 0, 0, Term.of(0)));
    }

    private CompiledValue time(Syntax clock) {
        return switch (lowering.expressions.word(clock).orElse("")) {
            case "monotonic" -> CompiledValue.Whole.unsigned(new Term.Input(Abi.INPUT_TIME));
            case "boot" -> Builtins.asked(Abi.ASK_BOOT_TIME);
            case "tai", "sw_tai" -> Builtins.asked(Abi.ASK_ATOMIC_TIME);
            default ->
                throw new ExpressionException(clock.at(), "this is no clock; use monotonic, boot, tai or sw_tai");
        };
    }

    private CompiledValue id(Arguments arguments) {
        Syntax namespace = arguments.only("init");
        boolean isProcess = arguments.call().function().equals("pid");
        Term both = Builtins.asked(Abi.ASK_GLOBAL_IDS).number();
        return CompiledValue.Whole.unsigned(
                switch (lowering.expressions.word(namespace).orElse("")) {
                    case "curr_ns" -> new Term.Input(isProcess ? Abi.INPUT_PID : Abi.INPUT_TID);
                    case "init" ->
                        isProcess ? both.apply(Operator.SHIFT_RIGHT, Integer.SIZE) : both.extended(Integer.SIZE, false);
                    default ->
                        throw new ExpressionException(namespace.at(), "this is no pid namespace; use curr_ns or init");
                });
    }

    private CompiledValue named(NameTable table, Syntax source) {
        Term number = lowering.expressions.whole(source).number().extended(Integer.SIZE, true);
        return number instanceof Term.Constant(long value)
                ? CompiledValue.Text.encoding(table.nameOf(value))
                : CompiledValue.Compound.of(new ValueKind.Named(table), number);
    }

    private CompiledValue cgroupPath(Arguments arguments) {
        return CompiledValue.Compound.of(
                new ValueKind.CgroupPath(arguments
                        .optional(1)
                        .map(filter -> lowering.expressions.quoted(filter).toStringUtf8())
                        .orElse("*")),
                lowering.expressions.whole(arguments.get(0)).number());
    }

    private CompiledValue moment(Arguments arguments) {
        Timeform form = Timeform.of(arguments.get(0).at(), lowering.expressions.quoted(arguments.get(0)));
        return CompiledValue.Compound.of(
                new ValueKind.Moment(form),
                lowering.expressions.whole(arguments.get(1)).number());
    }

    private CompiledValue symbol(Syntax source, boolean isInUserCode) {
        Term address = lowering.expressions.whole(source).number();
        if (!isInUserCode && address.equals(Term.of(0))) {
            // Scripts give a map of func its type so, and func is a string here.
            return CompiledValue.Text.encoding("0x0");
        }
        lowering.findings.namesCode = true;
        lowering.findings.namesUserCode |= isInUserCode;
        if (!isInUserCode) {
            return CompiledValue.Compound.of(new ValueKind.Symbol(false), address);
        }
        if (!lowering.hit.point().hasThread()) {
            throw new ExpressionException(
                    source.at(),
                    "this runs in dowse, and not in the address's process; call usym() in the probe that has it");
        }
        int place = lowering.layout.word(source.at());
        return CompiledValue.Compound.of(
                        new ValueKind.Symbol(true),
                        Steps.fetch(place),
                        Steps.step(Abi.STEP_IDENTIFY, 0, Steps.fetch(place)))
                .after(Steps.keep(place, address));
    }

    /** As in bpftrace, the address is that of an unsigned number: of the symbol's size if it can be, or else of 8 bytes. */
    private CompiledValue addressInProgram(Syntax name) {
        String symbol = lowering.expressions.quoted(name).toStringUtf8();
        Operand global = new Builtins(lowering)
                .global(symbol)
                .orElseThrow(() -> lowering.hit.isFound()
                        ? new ExpressionException(
                                name.at(),
                                "there is no variable '" + symbol + "' in " + lowering.hit.probe()
                                        + "; name one of the probed file's, in a uprobe or a usdt probe")
                        : lowering.findings.unchecked(name.at()));
        long size = global.type().size();
        return new CompiledValue.Whole(
                unsigned(Long.bitCount(size) == 1 && size < Long.BYTES ? (int) size : Long.BYTES)
                        .pointer(),
                global.storage().address());
    }

    static Type unsigned(int size) {
        return CTypes.whole("uint" + size * Byte.SIZE, size, false);
    }

    /** Compiles ntop(). A number is an IPv4 address, and an array is one of either kind. */
    private CompiledValue ipAddress(Arguments arguments) {
        Optional<Term> family = arguments
                .optional(1)
                .map(_ -> lowering.expressions.whole(arguments.get(0)).number());
        Syntax source = arguments.get(arguments.count() - 1);
        CompiledValue given = lowering.expressions.find(source);
        if (!(given instanceof CompiledValue.Foreign(Operand(Type.Array array, Storage storage)))) {
            return CompiledValue.Compound.of(
                    new ValueKind.IpAddress(),
                    family.orElse(Term.of(ValueKind.IpAddress.IPV4)),
                    Expressions.whole(source, given).number().extended(Integer.SIZE, false),
                    Term.of(0));
        }
        boolean isLong = array.size() == 2 * Long.BYTES;
        if (!isLong && array.size() != Integer.BYTES) {
            throw new ExpressionException(
                    source.at(), "this array has " + array.size() + " bytes; give one of 4 or 16");
        }
        return CompiledValue.Compound.of(
                new ValueKind.IpAddress(),
                family.orElse(Term.of(isLong ? ValueKind.IpAddress.IPV6 : ValueKind.IpAddress.IPV4)),
                storage.read(0, isLong ? Long.BYTES : Integer.BYTES),
                isLong ? storage.read(Long.BYTES, Long.BYTES) : Term.of(0));
    }

    private CompiledValue macAddress(Syntax source) {
        Term address = lowering.texts.addressOf(source, lowering.expressions.find(source));
        return CompiledValue.Compound.of(new ValueKind.MacAddress(), Term.load(address, ValueKind.MacAddress.BYTES));
    }

    private CompiledValue swapped(int at, CompiledValue.Whole value) {
        int size = (int) value.type().size();
        int place = lowering.layout.word(at);
        Term swapped = Term.of(0);
        for (int i = 0; i < size; i++) {
            Term next = Steps.fetch(place)
                    .apply(Operator.SHIFT_RIGHT, (long) i * Byte.SIZE)
                    .extended(Byte.SIZE, false);
            swapped = swapped.apply(Operator.SHIFT_LEFT, Byte.SIZE).apply(Operator.OR, next);
        }
        return new CompiledValue.Whole(unsigned(size), swapped).after(Steps.keep(place, value.number()));
    }
}
