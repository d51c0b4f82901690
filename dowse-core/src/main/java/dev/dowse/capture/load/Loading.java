package dev.dowse.capture.load;

import static java.util.Objects.requireNonNull;

import dev.dowse.capture.rings.Deliveries;
import dev.dowse.capture.rings.RingSizes;
import dev.dowse.linux.sys.BpfObject;
import dev.dowse.linux.sys.SystemException;
import dev.dowse.plan.Actions;
import dev.dowse.plan.Plan;
import dev.dowse.wording.Setting;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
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
    private static final Map<String, byte[]> READ_AHEAD = new ConcurrentHashMap<>();

    /**
     * The name of the build that most traces need. Every kernel with uprobe_multi links has the function that the casts
     * need.
     */
    private static String usualName() {
        return Features.uprobeLinks() ? "casting.bpf.o" : "dowse.bpf.o";
    }

    public static void readAhead() {
        READ_AHEAD.computeIfAbsent(usualName(), Loading::read);
    }

    public BpfPrograms load() {
        return plan.script().map(this::loadScript).orElseGet(() -> {
            String name = plan.context().counts().isEmpty() ? usualName() : "counting.bpf.o";
            return load(image(name), false, maps);
        });
    }

    private BpfPrograms loadScript(Actions actions) {
        byte[] image = image("scripting.bpf.o");
        try (ScriptTables tables = new ScriptTables(actions)) {
            Consumer<BpfObject> allMaps = maps.andThen(tables::shareWith);
            if (!Features.translates()) {
                return load(image, false, allMaps);
            }
            try {
                return load(tables.translate(image, plan.probes()), true, allMaps);
            } catch (SystemException e) {
                BpfPrograms bpf = load(image, false, allMaps);
                bpf.notice("the kernel refused this script's fast form, so each hit will cost more");
                return bpf;
            }
        }
    }

    private BpfPrograms load(byte[] image, boolean isTranslated, Consumer<BpfObject> allMaps) {
        BpfObject object = new BpfObject(image);
        try {
            int threads = MapSizes.mostThreads();
            object.resize("threads", threads);
            object.resize("thread_slots", threads);
            object.resize("hook_events", PerfHooks.Point.values().length);
            object.initialise(".rodata.settings", BpfSettings.of(plan, rings, threads, isTranslated));
            object.enable("switch_on");
            object.enable("switch_off");
            Sweeps.programs(plan).forEach(object::enable);
            sources.forEach(source -> source.prepare(object));
            allMaps.accept(object);
            object.load();
            return new BpfPrograms(object, deliveries, () -> image(usualName()), Features.mayLicense(plan));
        } catch (SystemException e) {
            object.close();
            throw new SystemException(e.getMessage() + "; " + Setting.HOST_CHECK + " checks this host", e);
        }
    }

    private byte[] image(String name) {
        byte[] image = Objects.requireNonNullElseGet(READ_AHEAD.remove(name), () -> read(name));
        READ_AHEAD.clear();
        if (!plan.followsMappings()) {
            RuntimeSteps.leaveOut(image);
        }
        return image;
    }

    private static byte[] read(String name) {
        try (InputStream in = requireNonNull(Loading.class.getResourceAsStream(name), name)) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
