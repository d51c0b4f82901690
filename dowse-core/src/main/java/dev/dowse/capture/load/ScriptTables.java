package dev.dowse.capture.load;

import dev.dowse.language.expr.Routines;
import dev.dowse.language.expr.Translation;
import dev.dowse.linux.sys.BpfMap;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.Descriptor;
import dev.dowse.plan.Actions;
import dev.dowse.plan.Probes;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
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
                        name, table.keySize(), table.valueSize(), table.capacity(), table.isPerCpu()));
            }
        } catch (RuntimeException e) {
            close();
            throw e;
        }
    }

    /** The image of the programs, with the routines that run for each hit or sample as instructions. */
    byte[] translate(byte[] image, Probes probes) {
        Routines routines = probes.routines();
        SortedSet<Integer> starts = new TreeSet<>();
        probes.all().forEach(probe -> {
            starts.add(routines.start(probe.evaluation().onEntry()));
            starts.add(routines.start(probe.evaluation().onReturn()));
        });
        actions.profiles().forEach(profile -> starts.add(profile.routine()));
        byte[] copy = image.clone();
        Translation.writeInto(
                copy,
                routines,
                starts,
                IntStream.range(0, tables.size())
                        .mapToObj(i -> new Translation.Table(
                                tables.get(i).number(), actions.tables().get(i).hasTombstones()))
                        .toList());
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

    public static String tableName(int map) {
        return "script_map" + map;
    }
}
