package dev.dowse.language.script.compile;

import dev.dowse.language.expr.Compiler;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Storage;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.language.script.model.ValueKind;
import dev.dowse.linux.proc.Cgroups;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The functions whose values are known before the script runs. */
record StaticFunctions(Lowering lowering) {
    static final List<String> NAMES = List.of(
            "sizeof",
            "offsetof",
            "getopt",
            "kaddr",
            "cgroupid",
            "pton",
            "is_str",
            "is_ptr",
            "is_array",
            "is_integer",
            "is_unsigned_integer",
            "is_literal");

    Optional<CompiledValue> call(Arguments arguments) {
        String name = arguments.call().function();
        return Optional.ofNullable(
                switch (name) {
                    case "sizeof" -> number(lowering.types.sizeOf(arguments.only("type")));
                    case "offsetof" -> offset(arguments.require(2, 2, "offsetof(struct name, field)"));
                    case "getopt" ->
                        new ScriptParameters(lowering)
                                .option(arguments.require(
                                        1, 3, "getopt(\"name\") or getopt(\"name\", usual, \"description\")"));
                    case "default_str_length" -> number(lowering.findings.textLimit + 1L);
                    case "kaddr" -> addressInKernel(arguments.only("\"name\""));
                    case "cgroupid" -> cgroup(arguments.only("\"path\""));
                    case "pton" -> ipAddress(arguments.only("\"address\""));
                    case "is_str", "is_ptr", "is_array", "is_integer", "is_unsigned_integer", "is_literal" ->
                        CompiledValue.Whole.truth(is(name, arguments.only("value")));
                    default -> null;
                });
    }

    private static CompiledValue number(long value) {
        return CompiledValue.Whole.unsigned(Term.of(value));
    }

    private String quoted(Syntax syntax) {
        return lowering.expressions.quoted(syntax).toStringUtf8();
    }

    private boolean is(String question, Syntax syntax) {
        CompiledValue value = lowering.expressions.read(syntax.at(), lowering.types.unevaluated(syntax));
        Type type = value instanceof CompiledValue.Whole whole ? whole.type() : new Type.Nothing();
        boolean isInteger = type.isScalar() && !(type instanceof Type.Pointer) && !ValueKind.Whole.isTruth(type);
        return switch (question) {
            case "is_str" -> Texts.isText(value);
            case "is_ptr" -> type instanceof Type.Pointer;
            case "is_array" -> value instanceof CompiledValue.Foreign(Operand(Type.Array _, Storage _));
            case "is_integer" -> isInteger;
            case "is_unsigned_integer" -> isInteger && !type.signed();
            default -> value.isConstant();
        };
    }

    private CompiledValue offset(Arguments arguments) {
        Operand start = new Operand(lowering.types.ofArgument(arguments.get(0)), Storage.at(Term.of(0)));
        Syntax path = lowering.macros.origin(arguments.get(1)).syntax();
        if (field(start, path).storage().address() instanceof Term.Constant(long offset)) {
            return number(offset);
        }
        throw new ExpressionException(path.at(), "this has no offset in bytes; name a field of the structure itself");
    }

    private static Operand field(Operand struct, Syntax path) {
        return switch (path) {
            case Syntax.Name(int at, String name) -> Compiler.member(new Syntax.Member(at, path, name), struct);
            case Syntax.Member member -> Compiler.member(member, field(struct, member.owner()));
            default ->
                throw new ExpressionException(path.at(), "this is not a field's name; write one such as se.load");
        };
    }

    private CompiledValue addressInKernel(Syntax name) {
        String symbol = quoted(name);
        SymbolTable findings = lowering.findings;
        return number(findings.addressInKernel(symbol)
                .or(() -> Optional.of(0L)
                        .filter(_ -> findings.isChecking
                                && findings.addressInKernel("_stext").isEmpty()))
                .orElseThrow(() -> new ExpressionException(
                        name.at(), "/proc/kallsyms has no address for '" + symbol + "'; check the name")));
    }

    private CompiledValue cgroup(Syntax path) {
        return number(Cgroups.find(Path.of(quoted(path)))
                .orElseThrow(() -> new ExpressionException(
                        path.at(),
                        "there is no cgroup of version 2 at this path; give its folder below /sys/fs/cgroup"))
                .id());
    }

    /** Java would also take an IPv4 address of fewer than four parts. */
    private static Optional<byte[]> addressIn(String text) {
        try {
            return Optional.of(InetAddress.ofLiteral(text).getAddress())
                    .filter(_ -> text.matches(".*:.*|(\\d+\\.){3}\\d+"));
        } catch (IllegalArgumentException e) {
            return Optional.empty();
        }
    }

    private CompiledValue ipAddress(Syntax source) {
        String text = quoted(source);
        byte[] own = addressIn(text)
                .orElseThrow(() -> new ExpressionException(
                        source.at(), "this is no IP address; give one such as 127.0.0.1 or ::1"));
        // Java shortens an IPv4 address that is mapped into IPv6.
        ByteBuffer bytes = text.contains(":") && own.length == Integer.BYTES
                ? ByteBuffer.allocate(2 * Long.BYTES).putLong(0).putInt(0xffff).put(own)
                : ByteBuffer.wrap(own);
        return new CompiledValue.Foreign(new Operand(
                new Type.Array("uint8[" + bytes.limit() + "]", ValueFunctions.unsigned(1), bytes.limit()),
                Storage.of(bytes)));
    }
}
