package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.decode.syscall.Argument;
import dev.dowse.decode.syscall.SyscallTable;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.ValueExpression;
import dev.dowse.request.Mode;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.request.Selection;
import dev.dowse.wording.Suggestions;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedMap;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The expressions that a summary is divided by or adds up, as the probes are to compute them. */
final class SummaryValues {
    /** What a summary that is made from events finds in any syscall, beside its arguments. */
    private static final Pattern OF_SYSCALLS = Pattern.compile("fd|path|peer|ret|errno|duration|pid|tid|comm|arg[0-5]");

    /** By their names: those by which the BPF programs divide their cells. */
    final SequencedMap<String, ProbeCompiler.Expression> keys = new LinkedHashMap<>();

    /** By their texts: those that the events have to carry. */
    final SequencedMap<String, ProbeCompiler.Expression> carried = new LinkedHashMap<>();

    private final Request request;

    SummaryValues(Request request) {
        this.request = request;
        request.mode().summary().ifPresent(summary -> {
            if (needEvents(request)) {
                summary.expressions().forEach(text -> carried.put(text, new ProbeCompiler.Expression(text)));
            } else {
                summary.computedValues()
                        .forEach(value -> keys.put(value.name(), new ProbeCompiler.Expression(value.expression())));
            }
        });
    }

    /** Whether a summary has to be made from events, since the BPF programs' cells cannot hold what it needs. */
    static boolean needEvents(Request request) {
        Selection selection = request.selection();
        return !selection.paths().isEmpty()
                || request.details().takesStacks()
                || !selection.betweens().isEmpty()
                || !selection.insideRequests().isEmpty()
                || request.mode().summary().flatMap(Mode.Summary::sum).isPresent()
                || (!request.mode().groupValues().isEmpty()
                        && (selection.mayHaveSyscalls() || !selection.requests().isEmpty()));
    }

    /** Throws for an expression that has no meaning at any probe, nor in any of these syscalls. Add the probes first. */
    void requireSense(BitSet syscalls) {
        keys.values().forEach(ProbeCompiler.Expression::requireUsed);
        carried.forEach((text, expression) -> {
            if (isOfRequests(text, syscalls.isEmpty() && !expression.isUsed())) {
                return;
            }
            if (syscalls.isEmpty()) {
                expression.requireUsed();
            } else if (!expression.isUsed()) {
                requireSense(text, syscalls);
            }
        });
    }

    /** Whether requests are counted and have a value for an expression. If they are its last chance, that is required. */
    private boolean isOfRequests(String text, boolean isLastChance) {
        if (request.selection().requests().isEmpty()) {
            return false;
        }
        try {
            RequestChoice.compile(text, request.details().payloads());
            return true;
        } catch (RequestException e) {
            if (isLastChance) {
                throw e;
            }
            return false;
        }
    }

    private static void requireSense(String text, BitSet syscalls) {
        Set<String> arguments = syscalls.stream()
                .filter(id -> id < Abi.COMPAT_BASE)
                .mapToObj(SyscallTable.get()::signature)
                .flatMap(signature -> signature.arguments().stream())
                .map(Argument::name)
                .collect(Collectors.toCollection(LinkedHashSet::new));
        try {
            for (Syntax.Name name : ValueExpression.parse(text).names()) {
                if (!arguments.contains(name.name())
                        && !OF_SYSCALLS.matcher(name.name()).matches()) {
                    throw new ExpressionException(
                            name.at(),
                            "none of the syscalls has an argument '" + name.name() + "'; "
                                    + Suggestions.orElse(
                                            name.name(),
                                            List.copyOf(arguments),
                                            "give path, peer, ret, or one of "
                                                    + Suggestions.few(List.copyOf(arguments))));
                }
            }
        } catch (ExpressionException e) {
            throw new RequestException(requireNonNull(e.getMessage()), text, e.position());
        }
    }
}
