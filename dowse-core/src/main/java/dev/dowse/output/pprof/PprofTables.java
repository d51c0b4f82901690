package dev.dowse.output.pprof;

import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.output.Locations;
import dev.dowse.output.ProtoMessage;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** The strings, mappings, functions and locations that samples refer to by number.  */
final class PprofTables {
    private static final int MAPPING = 3;
    private static final int LOCATION = 4;
    private static final int FUNCTION = 5;
    private static final int STRING = 6;

    private static final int ID = 1;
    private static final int MAPPING_FILE = 5;
    private static final int LOCATION_MAPPING = 2;
    private static final int LOCATION_LINE = 4;
    private static final int LINE_FUNCTION = 1;
    private static final int LINE_NUMBER = 2;
    private static final int FUNCTION_NAME = 2;
    private static final int FUNCTION_FILE = 4;

    /** The claims to have functions, files, lines and inlined frames, without which pprof looks for the binary. */
    private static final List<Integer> MAPPING_IS_SYMBOLISED = List.of(7, 8, 9, 10);

    private static final Pattern NOT_A_PROGRAM = Pattern.compile("^\\[|\\.so(\\.|$)");

    private record Routine(String name, String file) {}

    private final ProtoMessage profile = new ProtoMessage();
    private final Map<String, Integer> strings = new HashMap<>();
    private final Map<String, Integer> mappings = new LinkedHashMap<>();
    private final Map<Routine, Integer> functions = new HashMap<>();
    private final Map<List<Frame>, Integer> locations = new HashMap<>();

    PprofTables() {
        // The format has the empty string at index 0.
        string("");
    }

    int string(String text) {
        return strings.computeIfAbsent(text, _ -> {
            profile.text(STRING, text);
            return strings.size();
        });
    }

    /** The locations of a stack, innermost first. */
    List<Integer> locations(Stack stack) {
        return Locations.of(stack).stream().map(this::location).toList();
    }

    int location(String name) {
        return location(Locations.named(name));
    }

    private int location(List<Frame> frames) {
        return locations.computeIfAbsent(frames, _ -> {
            int id = locations.size() + 1;
            int mapping = mapping(frames.getLast().object().orElse("[dowse]"));
            int[] routines = frames.stream().mapToInt(this::function).toArray();
            ProtoMessage location = profile.begin(LOCATION).number(ID, id).number(LOCATION_MAPPING, mapping);
            for (int i = 0; i < routines.length; i++) {
                location.begin(LOCATION_LINE)
                        .number(LINE_FUNCTION, routines[i])
                        .number(LINE_NUMBER, frames.get(i).line().orElse(0))
                        .end();
            }
            location.end();
            return id;
        });
    }

    /** With no system name, pprof takes the name as it is, and does not cut out what is in brackets. */
    private int function(Frame frame) {
        return functions.computeIfAbsent(new Routine(frame.label(), frame.file().orElse("")), routine -> {
            int id = functions.size() + 1;
            int name = string(routine.name());
            int file = string(routine.file());
            profile.begin(FUNCTION)
                    .number(ID, id)
                    .number(FUNCTION_NAME, name)
                    .number(FUNCTION_FILE, file)
                    .end();
            return id;
        });
    }

    private int mapping(String object) {
        return mappings.computeIfAbsent(object, _ -> mappings.size() + 1);
    }

    /** pprof names a profile after its first mapping, so programs go before libraries. */
    void writeMappings() {
        List<String> objects = mappings.keySet().stream()
                .sorted(Comparator.comparing(
                        object -> NOT_A_PROGRAM.matcher(object).find()))
                .toList();
        for (String object : objects) {
            int file = string(object);
            ProtoMessage mapping =
                    profile.begin(MAPPING).number(ID, mapping(object)).number(MAPPING_FILE, file);
            MAPPING_IS_SYMBOLISED.forEach(field -> mapping.number(field, 1));
            mapping.end();
        }
    }

    void drainTo(OutputStream stream) throws IOException {
        profile.drainTo(stream);
    }
}
