package dev.dowse.capture.load;

import dev.dowse.language.expr.Routines;
import dev.dowse.language.expr.Translation;
import dev.dowse.linux.sys.BpfMap;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.plan.Actions;
import dev.dowse.plan.Probes;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A script's maps until its programs are loaded. They are made first, since its translation names their descriptors.
 */
public final class ScriptTables implements AutoCloseable {
    private final Actions actions;
    private final List<Descriptor> tables = new ArrayList<>();

    ScriptTables(Actions actions) {
        this.actions = actions;
        try {
            for (Actions.Table table : actions.tables()) {
                String name = tableName(tables.size());
                tables.add(BpfMap.createHash(
                        name, table.keySize(), table.valueSize(), table.capacity(), table.isPerCpu(), table.evicts()));
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** The image of the programs, with the routines as instructions; first those that run for each hit or sample. */
    byte[] translate(ProgramImage image, Probes probes) {
        Routines routines = probes.routines();
        Set<Integer> starts = new LinkedHashSet<>();
        probes.all().forEach(probe -> {
            starts.add(routines.start(probe.evaluation().onEntry()));
            starts.add(routines.start(probe.evaluation().onReturn()));
        });
        actions.profiles().forEach(profile -> starts.add(profile.routine()));
        actions.intervals().forEach(interval -> starts.add(interval.routine()));
        byte[] copy = image.bytes.clone();
        Translation.writeInto(
                copy,
                routines,
                starts,
                new Translation.Linkage(
                        IntStream.range(0, tables.size())
                                .mapToObj(i -> new Translation.Table(
                                        tables.get(i).number(),
                                        actions.tables().get(i).hasTombstones()))
                                .toList(),
                        image::indexOf));
        return copy;
    }

    void shareWith(BpfObject object) {
        for (int i = 0; i < tables.size(); i++) {
            object.share(new BpfMap(tableName(i), tables.get(i).number()));
        }
    }

    @Override
    public void close() {
        tables.forEach(Descriptor::close);
    }

    public static String tableName(int table) {
        return "script_table" + table;
    }
}
