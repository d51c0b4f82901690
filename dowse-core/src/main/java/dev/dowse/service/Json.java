package dev.dowse.service;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** A JSON value, of which only the texts are kept. A part that is missing, or of another kind, is empty. */
record Json(Optional<String> text, List<Json> elements, Map<String, Json> members) {
    private static final JsonFactory PARSERS = new JsonFactory();
    private static final Json MISSING = new Json(Optional.empty(), List.of(), Map.of());

    static Json parse(String text) throws IOException {
        try (JsonParser parser = PARSERS.createParser(text)) {
            return parser.nextToken() == null ? MISSING : read(parser);
        }
    }

    private static Json read(JsonParser parser) throws IOException {
        if (parser.currentToken().isScalarValue()) {
            return parser.currentToken() == JsonToken.VALUE_STRING
                    ? new Json(Optional.of(parser.getText()), List.of(), Map.of())
                    : MISSING;
        }
        boolean isArray = parser.isExpectedStartArrayToken();
        Json whole = new Json(Optional.empty(), new ArrayList<>(), new HashMap<>());
        while (!parser.nextValue().isStructEnd()) {
            if (isArray) {
                whole.elements.add(read(parser));
            } else {
                whole.members.put(parser.currentName(), read(parser));
            }
        }
        return whole;
    }

    Json get(String name) {
        return members.getOrDefault(name, MISSING);
    }

    Stream<Json> items() {
        return elements.stream();
    }
}
