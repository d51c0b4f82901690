package dev.dowse.output.ctf;

import com.fasterxml.jackson.core.JacksonException;
import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import dev.dowse.event.EventType;
import dev.dowse.event.SourceLine;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.SpanView;
import java.io.IOException;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * An event class as one line of JSON, in a comment of the metadata. It is what dowse reads, since TSDL has no place for
 * a name such as {@code req->len}, nor for the difference between a descriptor and a number.
 */
final class ClassLine {
    static final String PREFIX = "// dowse ";

    private static final int DEEPEST = 100;
    private static final JsonFactory JSON = new JsonFactory();
    private static final Map<String, ClassKind> KINDS = byName(Arrays.stream(ClassKind.values())
            .filter(kind -> kind != ClassKind.DESCRIBED)
            .toArray(ClassKind[]::new));
    static final Map<String, EventType> DESCRIBED = byName(EventType.values());

    private static final Map<String, Form.Simple> FORMS = byName(Form.Simple.values());

    private ClassLine() {}

    static String nameOf(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    static <E extends Enum<E>> Map<String, E> byName(E[] constants) {
        return Arrays.stream(constants).collect(Collectors.toMap(ClassLine::nameOf, constant -> constant));
    }

    static String of(EventClass type) throws IOException {
        StringWriter text = new StringWriter().append(PREFIX);
        try (JsonGenerator json = JSON.createGenerator(text).setHighestNonEscapedChar('~')) {
            EventClass.Subject subject = type.subject();
            json.writeStartObject();
            json.writeNumberField("id", type.id());
            json.writeStringField(
                    "kind",
                    subject.kind() == ClassKind.DESCRIBED ? subject.name().text() : nameOf(subject.kind()));
            if (subject.kind().span != null) {
                json.writeStringField("name", subject.name().text());
            }
            if (subject.object() != null) {
                json.writeStringField("object", subject.object().text());
            }
            if (subject.line().isPresent()) {
                SourceLine line = subject.line().get();
                json.writeStringField("file", line.file());
                json.writeNumberField("line", line.line());
                if (line.function().isPresent()) {
                    json.writeStringField("function", line.function().get());
                }
            }
            write("context", type.context(), json);
            write("fields", type.fields(), json);
            json.writeEndObject();
        }
        return text + "\n";
    }

    /** Writes names and forms in turn. They are not a JSON object, because a name can come twice. */
    private static void write(String key, List<Form.Member> members, JsonGenerator json) throws IOException {
        json.writeArrayFieldStart(key);
        for (Form.Member member : members) {
            json.writeString(member.name().text());
            write(member.form(), json);
        }
        json.writeEndArray();
    }

    private static void write(Form form, JsonGenerator json) throws IOException {
        switch (form) {
            case Form.Simple simple -> json.writeString(nameOf(simple));
            case Form.Struct(List<Form.Member> members) -> {
                json.writeStartObject();
                write("struct", members, json);
                json.writeEndObject();
            }
            case Form.Array(List<Form> elements, boolean cut) -> {
                json.writeStartObject();
                json.writeArrayFieldStart(cut ? "cut_array" : "array");
                for (Form element : elements) {
                    write(element, json);
                }
                json.writeEndArray();
                json.writeEndObject();
            }
        }
    }

    static EventClass parse(String line) throws IOException {
        Map<String, String> words = new HashMap<>();
        Map<String, List<Form.Member>> lists = new HashMap<>();
        try (JsonParser json = JSON.createParser(line.substring(PREFIX.length()))) {
            expect(json.nextToken() == JsonToken.START_OBJECT);
            for (String key = json.nextFieldName(); key != null; key = json.nextFieldName()) {
                if (json.nextToken().isScalarValue()) {
                    words.put(key, json.getText());
                } else if (key.equals("context") || key.equals("fields")) {
                    lists.put(key, members(json, 0));
                } else {
                    json.skipChildren();
                }
            }
            return new EventClass(
                    Integer.parseInt(words.getOrDefault("id", "")),
                    subject(words),
                    lists.getOrDefault("context", List.of()),
                    lists.getOrDefault("fields", List.of()));
        } catch (JacksonException | NumberFormatException e) {
            throw malformed();
        }
    }

    private static EventClass.Subject subject(Map<String, String> words) throws Damage {
        String word = words.getOrDefault("kind", "");
        ClassKind kind = KINDS.getOrDefault(word, ClassKind.UNKNOWN);
        if (kind == ClassKind.UNKNOWN && DESCRIBED.containsKey(word)) {
            return EventClass.Subject.of(DESCRIBED.get(word));
        }
        String object = words.get("object");
        expect(kind.span == null || (object == null) == (kind.span == SpanView.Kind.SYSCALL));
        return new EventClass.Subject(
                kind,
                new Label(words.getOrDefault("name", "")),
                object == null ? null : new Label(object),
                Optional.ofNullable(words.get("file"))
                        .map(file -> new SourceLine(
                                file,
                                Integer.parseInt(words.getOrDefault("line", "")),
                                Optional.ofNullable(words.get("function")))));
    }

    private static List<Form.Member> members(JsonParser json, int depth) throws IOException {
        expect(json.currentToken() == JsonToken.START_ARRAY);
        List<Form.Member> members = new ArrayList<>();
        while (json.nextToken() == JsonToken.VALUE_STRING) {
            Label name = new Label(json.getText());
            json.nextToken();
            members.add(new Form.Member(name, form(json, depth)));
        }
        expect(json.currentToken() == JsonToken.END_ARRAY);
        return members;
    }

    private static Form form(JsonParser json, int depth) throws IOException {
        if (json.currentToken() == JsonToken.VALUE_STRING) {
            return Optional.ofNullable(FORMS.get(json.getText())).orElseThrow(ClassLine::malformed);
        }
        expect(json.currentToken() == JsonToken.START_OBJECT && depth < DEEPEST);
        String key = json.nextFieldName();
        expect(json.nextToken() == JsonToken.START_ARRAY);
        Form form =
                switch (key) {
                    case "struct" -> new Form.Struct(members(json, depth + 1));
                    case "array", "cut_array" -> {
                        List<Form> elements = new ArrayList<>();
                        while (json.nextToken() != JsonToken.END_ARRAY) {
                            elements.add(form(json, depth + 1));
                        }
                        yield new Form.Array(elements, key.equals("cut_array"));
                    }
                    case null, default -> throw malformed();
                };
        expect(json.nextToken() == JsonToken.END_OBJECT);
        return form;
    }

    private static void expect(boolean holds) throws Damage {
        if (!holds) {
            throw malformed();
        }
    }

    private static Damage malformed() {
        return new Damage("its metadata has a malformed event class");
    }
}
