package dev.dowse.plan;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.Argument;
import dev.dowse.decode.syscall.Signature;
import dev.dowse.language.expr.CTypes;
import dev.dowse.language.expr.Names;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What one filter can name in one syscall. */
final class SyscallNames implements Names {
    private final Signature signature;
    private boolean usesOutput;

    SyscallNames(Signature signature) {
        this.signature = signature;
    }

    /** Whether the filter has named an argument that the kernel has yet to write on entry. */
    boolean usesOutput() {
        return usesOutput;
    }

    @Override
    public Optional<Operand> local(String name) {
        return signature.arguments().stream()
                .filter(argument -> argument.name().equals(name))
                .findFirst()
                .map(argument -> {
                    usesOutput |= argument.kind() == Argument.Kind.OUTPUT;
                    return Operand.of(typeOf(argument), new Term.Input(Abi.INPUT_SYSCALL_ARGUMENTS + argument.index()));
                });
    }

    private static Type typeOf(Argument argument) {
        boolean signed = argument.kind() == Argument.Kind.SIGNED;
        if (argument.kind() == Argument.Kind.STRING) {
            return CTypes.named("char").orElseThrow().pointer();
        }
        return argument.size() == Long.BYTES
                ? signed ? CTypes.LONG : CTypes.UNTYPED
                : CTypes.whole(signed ? "int" : "unsigned int", argument.size(), signed);
    }

    @Override
    public Optional<Operand> global(String name) {
        return Argument.constant(name).map(value -> Operand.of(CTypes.LONG, Term.of(value)));
    }

    @Override
    public Optional<Type> type(String name) {
        return Optional.empty();
    }

    @Override
    public Optional<Operand> argument(int index) {
        return index < Abi.ARGUMENTS
                ? Optional.of(Operand.of(CTypes.UNTYPED, new Term.Input(Abi.INPUT_SYSCALL_ARGUMENTS + index)))
                : Optional.empty();
    }

    @Override
    public Optional<Operand> result() {
        return Optional.of(Operand.of(CTypes.LONG, new Term.Result(Abi.INPUT_SYSCALL_RESULT)));
    }

    @Override
    public String advice(String name) {
        return signature.name().text() + " has "
                + Stream.concat(signature.arguments().stream().map(Argument::name), Stream.of("ret"))
                        .collect(Collectors.joining(", "));
    }
}
