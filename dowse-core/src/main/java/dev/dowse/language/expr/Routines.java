package dev.dowse.language.expr;

import dev.dowse.abi.Abi;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** All the routines of a plan, one after another, as the BPF programs' map {@code steps} holds them. */
public final class Routines {
    public static final int NONE = 0;

    private static final Routine.Step END = new Routine.Step(Abi.STEP_END, 0, 0, Routine.NOWHERE, 0, 0);

    private static final Set<Integer> TIMED =
            Set.of(Abi.STEP_ASK, Abi.STEP_IDENTIFY, Abi.STEP_WANT_STACKS, Abi.STEP_SEND);

    private final Map<Integer, Integer> ends = new HashMap<>();
    private final List<Routine.Step> steps = new ArrayList<>(List.of(END));
    private final List<Integer> promised = new ArrayList<>();
    private final Map<List<Routine.Step>, Integer> known = new HashMap<>(Map.of(List.of(), NONE));

    /** A routine that accepts a hit if one of the terms is not zero. */
    public int guard(List<Term> conditions) {
        return conditions.contains(Term.of(1)) ? NONE : add(guardOf(conditions));
    }

    /** How many steps {@link #guard} would add, at most. */
    public static int sizeOfGuard(List<Term> conditions) {
        return guardOf(conditions).steps().size() + 1;
    }

    private static Routine guardOf(List<Term> conditions) {
        Routine routine = new Routine(Optional.empty());
        routine.requireAny(conditions);
        return routine;
    }

    /** A routine of a script's statements. */
    public int performing(Term statement) {
        Routine routine = new Routine(Optional.empty());
        routine.perform(statement);
        return add(routine);
    }

    /** A name for a routine that cannot be made yet: a script's types depend on all of its probes. */
    public int promise() {
        promised.add(NONE);
        return -promised.size();
    }

    public void fulfil(int promise, int routine) {
        promised.set(-promise - 1, routine);
    }

    /** The first step of a routine, or of one that was promised. */
    public int start(int routine) {
        return routine < 0 ? promised.get(-routine - 1) : routine;
    }

    int add(Routine routine) {
        return known.computeIfAbsent(routine.steps(), own -> {
            int first = steps.size();
            for (Routine.Step step : own) {
                steps.add(step.target() == Routine.NOWHERE ? step : step.withTarget(first + step.target()));
            }
            steps.add(END);
            ends.put(first, steps.size());
            return first;
        });
    }

    Routine.Step step(int index) {
        return steps.get(index);
    }

    /** The index after the last step of the routine that begins at {@code start}. */
    int end(int start) {
        return ends.getOrDefault(start, start);
    }

    private Stream<Routine.Step> stepsOf(int routine) {
        return steps.subList(start(routine), end(start(routine))).stream();
    }

    /** Whether a routine reads one of these inputs. */
    public boolean reads(int routine, Set<Integer> inputs) {
        return stepsOf(routine)
                .anyMatch(step -> step.code() == Abi.STEP_INPUT && inputs.contains((int) step.operand()));
    }

    /** The {@code STEP_} codes of a routine's steps. */
    public IntStream codesOf(int routine) {
        return stepsOf(routine).mapToInt(Routine.Step::code);
    }

    /** Whether a script's routine reads a tracepoint's field, and a text that this may point to. */
    public boolean readsTextAt(int routine, int offset) {
        List<Routine.Step> own = stepsOf(routine).toList();
        return own.stream().anyMatch(step -> step.code() == Abi.STEP_KEEP_TEXT)
                && IntStream.range(1, own.size())
                        .anyMatch(i -> own.get(i - 1).code() == Abi.STEP_INPUT
                                && own.get(i - 1).operand() == Abi.INPUT_RECORD
                                && own.get(i).code() == Abi.STEP_ADD
                                && own.get(i).operand() == offset);
    }

    /** Whether a script's routine reads the time of its hit, or may send a record, which has that time. */
    public boolean needsTime(int routine) {
        return reads(routine, Set.of(Abi.INPUT_TIME)) || stepsOf(routine).anyMatch(step -> TIMED.contains(step.code()));
    }

    public int size() {
        return steps.size();
    }

    /** Lays the steps out as the part of the map that begins at the index {@code first}. */
    public void writeTo(ByteBuffer table, int first) {
        for (int i = 0; i < steps.size(); i++) {
            Routine.Step step = steps.get(i);
            int at = i * Abi.Step.BYTES;
            table.put(at + Abi.Step.CODE, (byte) step.code())
                    .put(at + Abi.Step.FLAGS, (byte) step.flags())
                    .putShort(at + Abi.Step.SIZE, (short) step.size())
                    .putInt(at + Abi.Step.TARGET, first + Math.max(0, step.target()))
                    .putLong(at + Abi.Step.OPERAND, step.operand());
        }
    }
}
