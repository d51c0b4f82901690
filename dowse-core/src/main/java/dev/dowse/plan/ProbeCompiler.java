package dev.dowse.plan;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.arch.Placement;
import dev.dowse.language.expr.Compiler;
import dev.dowse.language.expr.Display;
import dev.dowse.language.expr.Evaluation;
import dev.dowse.language.expr.ExpressionException;
import dev.dowse.language.expr.Meaning;
import dev.dowse.language.expr.Names;
import dev.dowse.language.expr.Operand;
import dev.dowse.language.expr.Routines;
import dev.dowse.language.expr.Syntax;
import dev.dowse.language.expr.Term;
import dev.dowse.language.expr.Type;
import dev.dowse.plan.kernel.KernelPlace;
import dev.dowse.plan.place.Inspection;
import dev.dowse.plan.place.Place;
import dev.dowse.plan.place.PlaceNames;
import dev.dowse.request.EventSpec;
import dev.dowse.request.Request;
import dev.dowse.request.RequestException;
import dev.dowse.wording.Setting;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Compiles the values and the filter of one event, at each of its places. */
final class ProbeCompiler implements PlaceCompiler {

    private static final Display NOTHING =
            new Display(Operand.of(new Type.Nothing(), Term.of(0)), new Display.Limits(0, 0), term -> true);

    private final EventSpec.Probe spec;
    private final Routines routines;
    private final Overlaps overlaps;
    private final Display.Limits limits;
    private final boolean showsValues;
    private final SequencedMap<String, Expression> values = new LinkedHashMap<>();
    private final SequencedMap<String, Expression> groups;
    private final SequencedMap<String, Expression> carried;
    private final Optional<Expression> filter;

    /** One expression, which need only make sense at some of the places that it is used at. */
    static final class Expression {
        private final String text;
        private final Syntax syntax;
        private @Nullable RequestException failure;
        private boolean isUsed;

        Expression(String text) {
            this.text = text;
            try {
                this.syntax = Syntax.parse(text);
            } catch (ExpressionException e) {
                throw mistake(e);
            }
        }

        private RequestException mistake(ExpressionException e) {
            return new RequestException(requireNonNull(e.getMessage()), text, e.position());
        }

        /** Compiles the expression for one place; empty if it is not valid there. */
        <T> Optional<T> compile(Function<Syntax, T> compiler) {
            try {
                T compiled = compiler.apply(syntax);
                isUsed = true;
                return Optional.of(compiled);
            } catch (ExpressionException e) {
                failure = failure == null ? mistake(e) : failure;
                return Optional.empty();
            }
        }

        boolean isUsed() {
            return isUsed;
        }

        void requireUsed() {
            if (!isUsed && failure != null) {
                throw failure;
            }
        }
    }

    ProbeCompiler(EventSpec.Probe spec, Request request, SummaryValues summary, Routines routines, Overlaps overlaps) {
        this.overlaps = overlaps;
        this.spec = spec;
        this.routines = routines;
        boolean isEvent = spec.kind() != EventSpec.Probe.Kind.INSIDE && TlsProbes.roleOf(spec) == Abi.TLS_NONE;
        this.groups = isEvent ? summary.keys : new LinkedHashMap<>();
        this.carried = isEvent ? summary.carried : new LinkedHashMap<>();
        this.limits = new Display.Limits(
                Math.min(request.tuning().textLimit(), Abi.MAX_TEXT),
                Math.min(request.tuning().stringLimit(), Abi.MAX_TEXT));
        this.showsValues = request.mode().deliversEvents() && isEvent;
        spec.arguments().forEach(argument -> values.put(argument.name(), new Expression(argument.expression())));
        this.filter = spec.filter().map(Expression::new);
    }

    @Override
    public EventSpec.Probe spec() {
        return spec;
    }

    @Override
    public Result at(Inspection file, Place place, Placement placement) {
        PlaceNames names =
                new PlaceNames(file, place, placement.address(), spec.kind().returns());
        return compile(
                names,
                names::usual,
                limits,
                placement::preserves,
                Overlaps.InFile.of(file.file().elf().id(), place));
    }

    /** Shows long arrays here: a tracepoint's arrays are addresses and the like, which mean nothing in part. */
    @Override
    public Result at(KernelPlace place) {
        return compile(place, place::usual, limits.withLongArrays(), _ -> true, Overlaps.InKernel.of(place));
    }

    private Result compile(
            Names names,
            Supplier<Map<String, ? extends Meaning>> usual,
            Display.Limits most,
            Predicate<Term> isTrue,
            Overlaps.Where where) {
        Place.Kind kind = where instanceof Overlaps.InFile place ? place.kind() : Place.Kind.ENTRY;
        Compiler compiler = new Compiler(names);
        Function<Meaning, Display> display = meaning -> new Display(meaning, most, isTrue);
        Function<Expression, Display> shown = expression ->
                display.apply(expression.compile(compiler::meaning).orElseGet(() -> Operand.missing("not known here")));

        SequencedMap<String, Display> displays = new LinkedHashMap<>();
        values.forEach((name, expression) -> displays.put(name, shown.apply(expression)));
        if (!showsValues) {
            // The values whose names start so are those that a stage has asked for.
            displays.keySet().removeIf(name -> !name.startsWith("@"));
        } else if (spec.showsParameters() && spec.kind() != EventSpec.Probe.Kind.URETPROBE) {
            usual.get().forEach((name, operand) -> displays.put(name, display.apply(operand)));
        }
        // The end of a span between two probes needs no values.
        if (!displays.containsKey(EventSpec.Between.MARK)
                || !spec.arguments().getFirst().expression().startsWith("-")) {
            carried.forEach((text, expression) -> expression
                    .compile(compiler::meaning)
                    .ifPresent(meaning -> displays.putIfAbsent(text, display.apply(meaning))));
        }
        SequencedMap<String, Display> keys = new LinkedHashMap<>();
        groups.forEach((name, expression) -> keys.put(name, shown.apply(expression)));
        Display result = showsValues && kind == Place.Kind.ENTRY
                ? names.result().map(display).orElse(NOTHING)
                : NOTHING;

        Optional<Term> condition = filter.map(
                expression -> expression.compile(compiler::condition).orElse(new Term.Missing("not known there")));
        if (condition.orElse(null) instanceof Term.Missing(String reason)) {
            return new Result.Skipped("a value in the filter is unavailable (" + reason + ")");
        }
        if (condition.isPresent() && !isTrue.test(condition.get())) {
            return new Result.Skipped("the kernel cannot probe its instruction, which changes a value in the filter");
        }
        if (spec.kind() == EventSpec.Probe.Kind.INSIDE
                && condition.filter(Term::needsReturn).isPresent()) {
            return new Result.Skipped(
                    Setting.INSIDE + " decides as a call begins, so its filter cannot use ret or duration");
        }
        if (kind == Place.Kind.INLINED && values.containsKey(LeakEvents.OLD)) {
            return new Result.Skipped("an inlined copy has no arguments to tell its block by");
        }
        if (kind == Place.Kind.INLINED && condition.filter(Term::needsReturn).isPresent()) {
            return new Result.Skipped("the filter needs a return, which an inlined copy does not have");
        }
        Overlaps.Likeness likeness = new Overlaps.Likeness(
                where,
                spec.kind(),
                spec.arguments().stream()
                        .filter(value -> displays.containsKey(value.name()))
                        .toList(),
                showsValues && spec.showsParameters());
        try {
            Evaluation evaluation =
                    Evaluation.of(routines, condition, overlaps.rivalsOf(likeness), displays, result, keys);
            overlaps.add(likeness, condition.orElse(Term.of(1)));
            return new Result.Compiled(evaluation);
        } catch (ExpressionException e) {
            return new Result.Skipped(requireNonNull(e.getMessage()));
        }
    }

    @Override
    public void requireSense() {
        values.values().forEach(Expression::requireUsed);
        filter.ifPresent(Expression::requireUsed);
    }
}
