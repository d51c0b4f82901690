package dev.dowse.language.expr;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.BpfAssembler.Label;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.LongBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * A script's routines as BPF instructions, for the room in translation.h. They can be entered at a routine's start, at a
 * loop's, and after any step that they may leave to the evaluator.
 */
public final class Translation {
    /** One of the script's tables, whose descriptor must stay open until the programs have been loaded. */
    public record Table(int descriptor, boolean hasTombstones) {}

    /**
     * What the instructions refer to.
     *
     * @param functions gives the index, among the image's instructions, of a function of the BPF programs
     */
    public record Linkage(List<Table> tables, ToIntFunction<String> functions) {}

    private final Routines routines;
    private final Linkage linkage;
    private final BpfAssembler code;
    private final Map<Integer, Label> labels = new HashMap<>();
    private final Label end = new Label();

    private Translation(Routines routines, List<Integer> chosen, Linkage linkage, int room) {
        this.routines = routines;
        this.linkage = linkage;
        this.code = new BpfAssembler(room);
        List<Integer> entries =
                chosen.stream().flatMap(this::entriesOf).sorted().toList();
        Label unknown = new Label();
        dispatch(entries, unknown);
        chosen.forEach(this::translate);
        code.place(unknown);
        code.set(0, Abi.NOT_TRANSLATED);
        // The verifier refuses code that no jump leads to, but only drops code behind a test that always holds.
        code.jumpIfNumber(0, BpfAssembler.EQUAL, Abi.NOT_TRANSLATED, end);
    }

    /**
     * Fills the room in the image of the programs with as many of some routines as fit.
     *
     * @param starts their first steps, those of the busiest first
     */
    public static void writeInto(byte[] image, Routines routines, Set<Integer> starts, Linkage linkage) {
        LongBuffer instructions =
                ByteBuffer.wrap(image).order(ByteOrder.LITTLE_ENDIAN).asLongBuffer();
        long mark = BpfAssembler.moving(Abi.STEP_REGISTER, Abi.TRANSLATION_MARK);
        // Sections are aligned to whole instructions.
        int room = 0;
        while (instructions.get(room) != mark) {
            room++;
        }
        List<Integer> chosen = List.copyOf(starts);
        Translation translation = new Translation(routines, chosen, linkage, room);
        while (translation.code.size() > Abi.TRANSLATION_ROOM) {
            chosen = chosen.subList(0, chosen.size() * 3 / 4);
            translation = new Translation(routines, chosen, linkage, room);
        }
        instructions.put(room, translation.finish());
    }

    private long[] finish() {
        while (code.size() < Abi.TRANSLATION_ROOM) {
            code.set(Abi.STEP_REGISTER, 0);
        }
        code.place(end);
        return code.instructions();
    }

    private Stream<Integer> entriesOf(int start) {
        Set<Integer> heads = IntStream.range(start, routines.end(start))
                .mapToObj(routines::step)
                .filter(step -> step.code() == Abi.STEP_REPEAT)
                .map(Routine.Step::target)
                .collect(Collectors.toSet());
        return IntStream.range(start, routines.end(start))
                .filter(at -> isTranslated(at) && (at == start || heads.contains(at) || followsEvaluator(at)))
                .boxed();
    }

    private boolean isTranslated(int at) {
        Routine.Step step = routines.step(at);
        return step.code() == Abi.STEP_END
                || step.code() == Abi.STEP_JUMP
                || step.code() == Abi.STEP_JUMP_IF_ZERO
                || step.code() == Abi.STEP_REQUIRE
                || StepCode.existsFor(step);
    }

    private boolean followsEvaluator(int at) {
        Routine.Step before = routines.step(at - 1);
        return !isTranslated(at - 1) || StepCode.canFail(before) || before.code() == Abi.STEP_END;
    }

    private Label labelOf(int step) {
        return labels.computeIfAbsent(step, _ -> new Label());
    }

    private void dispatch(List<Integer> entries, Label unknown) {
        if (entries.size() <= 2) {
            entries.forEach(at -> code.jumpIfNumber(Abi.STEP_REGISTER, BpfAssembler.EQUAL, at, labelOf(at)));
            code.jump(unknown);
            return;
        }
        int half = entries.size() / 2;
        Label lower = new Label();
        code.jumpIfNumber(Abi.STEP_REGISTER, BpfAssembler.LESS, entries.get(half), lower);
        dispatch(entries.subList(half, entries.size()), unknown);
        code.place(lower);
        dispatch(entries.subList(0, half), unknown);
    }

    private void translate(int start) {
        Map<Integer, Label> failures = new HashMap<>();
        boolean flows = false;
        for (int at = start; at < routines.end(start); at++) {
            Label label = labelOf(at);
            if (flows || label.isUsed()) {
                code.place(label);
                failures.put(at, new Label());
                flows = translateStep(at, requireNonNull(failures.get(at)));
            }
        }
        failures.forEach((at, failed) -> {
            if (failed.isUsed()) {
                code.place(failed);
                giveBack(at);
            }
        });
    }

    /** Translates one step, and returns whether its code falls through to the next step's. */
    private boolean translateStep(int at, Label failed) {
        Routine.Step step = routines.step(at);
        StepCode own = new StepCode(code, step, linkage, failed);
        if (!isTranslated(at)) {
            giveBack(at);
        } else if (step.code() == Abi.STEP_END) {
            leave(at + 1, Abi.RESULT_ENDED);
        } else if (step.code() == Abi.STEP_JUMP) {
            code.jump(labelOf(step.target()));
        } else if (step.code() == Abi.STEP_JUMP_IF_ZERO) {
            code.jumpIfNumber(own.popped(), BpfAssembler.EQUAL, 0, labelOf(step.target()));
            return true;
        } else if (step.code() == Abi.STEP_REQUIRE) {
            // A predicate comes first, so rejecting a hit is only ending early.
            Label holds = new Label();
            code.jumpIfNumber(own.popped(), BpfAssembler.UNEQUAL, 0, holds);
            leave(at + 1, Abi.RESULT_ENDED);
            code.place(holds);
            return true;
        } else {
            own.write();
            return true;
        }
        return false;
    }

    private void giveBack(int at) {
        leave(at, routines.step(at).height());
    }

    private void leave(int next, int state) {
        code.set(0, (long) next << Abi.RESULT_STEP_SHIFT | state);
        code.jump(end);
    }
}
