package dev.dowse.export.otlp;

import com.google.protobuf.ByteString;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import dev.dowse.event.Value;
import dev.dowse.export.model.Attributes;
import dev.dowse.output.Locations;
import dev.dowse.output.ProtoMessage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** The tables that the profiles of one request refer to by index. Each has its type's zero value first. */
final class ProfileDictionary {
    private static final int MAPPING = 1;
    private static final int LOCATION = 2;
    private static final int FUNCTION = 3;
    private static final int LINK = 4;
    private static final int STRING = 5;
    private static final int ATTRIBUTE = 6;
    private static final int STACK = 7;

    private static final int MAPPING_FILE = 4;
    private static final int LOCATION_MAPPING = 1;
    private static final int LOCATION_LINE = 3;
    private static final int LOCATION_ATTRIBUTE = 4;
    private static final int LINE_FUNCTION = 1;
    private static final int LINE_NUMBER = 2;
    private static final int FUNCTION_NAME = 1;
    private static final int FUNCTION_FILE = 3;
    private static final int LINK_TRACE = 1;
    private static final int LINK_SPAN = 2;
    private static final int ATTRIBUTE_KEY = 1;
    private static final int STACK_LOCATION = 1;

    private static final Map<String, String> FRAME_TYPES =
            Map.of("[java]", "jvm", "[python]", "cpython", "[node]", "v8js", "[kernel]", "kernel");

    private final ProtoMessage tables = new ProtoMessage();
    private final Map<Integer, Map<Object, Integer>> indexes = new HashMap<>();
    private final Map<String, Integer> strings = new HashMap<>();

    ProfileDictionary() {
        string("");
        List.of(MAPPING, LOCATION, FUNCTION, ATTRIBUTE, STACK)
                .forEach(table -> tables.begin(table).end());
        tables.begin(LINK)
                .bytes(LINK_TRACE, new byte[16])
                .bytes(LINK_SPAN, new byte[8])
                .end();
    }

    int string(String text) {
        return strings.computeIfAbsent(text, _ -> {
            tables.text(STRING, text);
            return strings.size();
        });
    }

    /** {@code fill} must not add to the tables, so what an entry refers to is looked up before. */
    private int entry(int table, Object key, Consumer<ProtoMessage> fill) {
        Map<Object, Integer> index = indexes.computeIfAbsent(table, _ -> new HashMap<>());
        return index.computeIfAbsent(key, _ -> {
            ProtoMessage entry = tables.begin(table);
            fill.accept(entry);
            entry.end();
            return index.size() + 1;
        });
    }

    List<Integer> attributes(Attributes attributes) {
        List<Integer> all = new ArrayList<>();
        attributes.forEach((key, value) -> all.add(attribute(key, value)));
        return all;
    }

    private int attribute(String key, Value value) {
        int name = string(key);
        return entry(
                ATTRIBUTE,
                List.of(key, value),
                entry -> Envelope.valueOfPair(entry.number(ATTRIBUTE_KEY, name), value));
    }

    int stack(Stack stack) {
        List<Integer> locations =
                Locations.of(stack).stream().map(this::location).toList();
        return locations.isEmpty()
                ? 0
                : entry(STACK, locations, entry -> locations.forEach(each -> entry.number(STACK_LOCATION, each)));
    }

    private int location(List<Frame> frames) {
        Optional<String> object = frames.getLast().object();
        int mapping = object.map(this::mapping).orElse(0);
        int type = attribute(
                "profile.frame.type",
                new Value.Text(object.map(FRAME_TYPES::get).orElse("native")));
        List<List<Integer>> lines = frames.stream()
                .map(frame -> List.of(function(frame), frame.line().orElse(0)))
                .toList();
        return entry(LOCATION, List.of(mapping, lines), entry -> {
            entry.number(LOCATION_MAPPING, mapping).number(LOCATION_ATTRIBUTE, type);
            lines.forEach(line -> entry.begin(LOCATION_LINE)
                    .number(LINE_FUNCTION, line.getFirst())
                    .number(LINE_NUMBER, line.getLast())
                    .end());
        });
    }

    private int mapping(String object) {
        int file = string(object);
        return entry(MAPPING, file, entry -> entry.number(MAPPING_FILE, file));
    }

    private int function(Frame frame) {
        int name = string(frame.label());
        int file = string(frame.file().orElse(""));
        return entry(
                FUNCTION,
                List.of(name, file),
                entry -> entry.number(FUNCTION_NAME, name).number(FUNCTION_FILE, file));
    }

    ByteString finish() {
        return tables.drain();
    }
}
