package dev.dowse.language.expr;

import static java.util.Objects.requireNonNull;

import dev.dowse.abi.Abi;
import dev.dowse.language.expr.BpfAssembler.Label;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.stream.IntStream;

/**
 * A script's routines as BPF instructions, for the room in translation.h. They can be entered at a routine's start and
 * after any step that they may leave to the evaluator.
 */
public final class Translation {
    /** One of the script's maps, whose descriptor must stay open until the programs have been loaded. */
    public record Table(int descriptor, boolean hasTombstones) {}

    private final Routines routines;
    private final List<Table> tables;
    private final BpfAssembler code = new BpfAssembler();
    private final Map<Integer, Label> labels = new HashMap<>();
    private final Label end = new Label();

    private Translation(Routines routines, List<Integer> chosen, List<Table> tables) {
        this.routines = routines;
        this.tables = tables;
        List<Integer> entries = chosen.stream()
                .flatMap(
                        start -> stepsOf(start).filter(at -> isEntry(start, at)).boxed())
                .toList();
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
     * @param starts their first steps
     */
    public static void writeInto(byte[] image, Routines routines, SortedSet<Integer> starts, List<Table> tables) {
        List<Integer> chosen = List.copyOf(starts);
        Translation translation = new Translation(routines, chosen, tables);
        while (translation.code.size() > Abi.TRANSLATION_ROOM) {
            chosen = chosen.subList(0, chosen.size() / 2);
            translation = new Translation(routines, chosen, tables);
        }
        ByteBuffer bytes = ByteBuffer.wrap(image).order(ByteOrder.LITTLE_ENDIAN);
        long mark = BpfAssembler.moving(Abi.STEP_REGISTER, Abi.TRANSLATION_MARK);
        // Sections are aligned to whole instructions.
        while (bytes.getLong(bytes.position()) != mark) {
            bytes.getLong();
        }
        bytes.asLongBuffer().put(translation.finish());
    }

    private long[] finish() {
        while (code.size() < Abi.TRANSLATION_ROOM) {
            code.set(Abi.STEP_REGISTER, 0);
        }
        code.place(end);
        return code.instructions();
    }

    private IntStream stepsOf(int start) {
        return IntStream.range(start, routines.end(start));
    }

    private boolean isTranslated(int at) {
        Routine.Step step = routines.step(at);
        return step.code() == Abi.STEP_END
                || step.code() == Abi.STEP_JUMP
                || step.code() == Abi.STEP_JUMP_IF_ZERO
                || step.code() == Abi.STEP_REQUIRE
                || StepCode.existsFor(step);
    }

    private boolean isEntry(int start, int at) {
        Routine.Step before = routines.step(at - 1);
        return isTranslated(at)
                && (at == start || !isTranslated(at - 1) || StepCode.canFail(before) || before.code() == Abi.STEP_END);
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
        StepCode own = new StepCode(code, step, tables, failed);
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
