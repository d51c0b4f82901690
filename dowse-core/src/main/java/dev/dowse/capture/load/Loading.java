package dev.dowse.capture.load;

import dev.dowse.abi.Abi;
import dev.dowse.capture.rings.Deliveries;
import dev.dowse.capture.rings.RingSizes;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.Actions;
import dev.dowse.plan.Plan;
import dev.dowse.wording.Setting;
import dev.dowse.wording.StartSteps;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * Loads the programs that a plan's sources need.
 *
 * @param maps sizes or shares the maps that the sources have in common
 */
public record Loading(
        Plan plan, RingSizes rings, List<Source> sources, Deliveries deliveries, Consumer<BpfObject> maps) {
    private static final Map<String, ProgramImage> READ_AHEAD = new ConcurrentHashMap<>();

    /**
     * The name of the build that most traces need. Every kernel with uprobe_multi links has the function that the casts
     * need.
     */
    private static String usualName() {
        return Features.uprobeLinks() ? "casting.bpf.o" : "dowse.bpf.o";
    }

    public static void readAhead() {
        READ_AHEAD.computeIfAbsent(usualName(), ProgramImage::new);
    }

    public BpfPrograms load() {
        StartSteps.begin(() -> "loading the BPF programs");
        return plan.script().map(this::loadScript).orElseGet(() -> {
            String name = plan.context().counts().isEmpty() ? usualName() : "counting.bpf.o";
            return load(image(name).open(), false, maps);
        });
    }

    private BpfPrograms loadScript(Actions actions) {
        ProgramImage image = image("scripting.bpf.o");
        try (ScriptTables tables = new ScriptTables(actions)) {
            Consumer<BpfObject> allMaps = maps.andThen(tables::shareWith);
            if (!Features.translates()) {
                return load(image.open(), false, allMaps);
            }
            try {
                return load(image.open(tables.translate(image, plan.probes())), true, allMaps);
            } catch (SystemException e) {
                BpfPrograms bpf = load(image.open(), false, allMaps);
                bpf.notice("the kernel refused this script's fast form, so each hit will cost more");
                return bpf;
            }
        }
    }

    private BpfPrograms load(BpfObject object, boolean isTranslated, Consumer<BpfObject> allMaps) {
        try {
            int threads = MapSizes.threadSlots(plan);
            boolean mayLicense = Features.mayLicense(plan);
            object.resize("threads", threads);
            object.resize("thread_slots", threads);
            object.resize("connections", plan.readsSockets() || plan.readsTls() ? Abi.MAX_CONNECTIONS : 1);
            object.resize("hook_events", PerfHooks.Point.values().length);
            object.initialise(".rodata.settings", BpfSettings.of(plan, rings, threads, isTranslated, mayLicense));
            object.enable("switch_on");
            object.enable("switch_off");
            Sweeps.programs(plan).forEach(object::enable);
            sources.forEach(source -> source.prepare(object));
            allMaps.accept(object);
            object.load();
            return new BpfPrograms(object, deliveries, () -> image(usualName()).open(), mayLicense);
        } catch (SystemException e) {
            object.close();
            throw new SystemException(e.getMessage() + "; " + Setting.HOST_CHECK + " checks this host", e);
        }
    }

    private ProgramImage image(String name) {
        ProgramImage image = Objects.requireNonNullElseGet(READ_AHEAD.remove(name), () -> new ProgramImage(name));
        READ_AHEAD.clear();
        image.deadCode.leaveOutFor(plan);
        return image;
    }
}
