package dev.dowse.output.json;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.dowse.event.Value;
import dev.dowse.event.stream.Label;
import dev.dowse.event.stream.Utf8;
import dev.dowse.event.stream.ValueBuilder;
import dev.dowse.event.stream.ValueSink;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Writes values as JSON. The generator writes to memory, so its IOExceptions cannot happen. */
final class JsonValues implements ValueSink {
    private static final int MAX_NAMES = 4096;

    private final JsonGenerator json;
    private final Map<Label, SerializedString> names = new HashMap<>();
    private char[] characters = new char[256];

    // The descriptors met since the last call of writeDescriptors.
    private int[] numbers = new int[8];
    private final List<Label> referents = new ArrayList<>();

    JsonValues(JsonGenerator json) {
        this.json = json;
    }

    /** Descriptors stay numbers in the arguments; what they refer to follows in a field of its own. */
    void writeDescriptors() throws IOException {
        if (referents.isEmpty()) {
            return;
        }
        json.writeObjectFieldStart("descriptors");
        for (int i = 0; i < referents.size(); i++) {
            json.writeFieldId(numbers[i]);
            label(referents.get(i));
        }
        json.writeEndObject();
        referents.clear();
    }

    void label(String field, Label label) throws IOException {
        json.writeFieldName(field);
        label(label);
    }

    void write(String field, Value value) throws IOException {
        json.writeFieldName(field);
        ValueBuilder.replay(value, this);
    }

    void optional(String field, Optional<String> text) throws IOException {
        if (text.isPresent()) {
            json.writeStringField(field, text.get());
        }
    }

    void optional(String field, OptionalLong number) throws IOException {
        if (number.isPresent()) {
            json.writeNumberField(field, number.getAsLong());
        }
    }

    private void label(Label label) throws IOException {
        json.writeUTF8String(label.bytes(), 0, label.bytes().length);
    }

    @Override
    public void field(Label name) {
        if (names.size() > MAX_NAMES) {
            names.clear();
        }
        try {
            json.writeFieldName(names.computeIfAbsent(name, key -> new SerializedString(key.text())));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void signed(long value) {
        try {
            json.writeNumber(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void unsigned(long value) {
        if (value >= 0) {
            signed(value);
        } else {
            write(out -> out.writeNumber(Long.toUnsignedString(value)));
        }
    }

    @Override
    public void register(long value) {
        unsigned(value);
    }

    @Override
    public void real(double value) {
        write(out -> out.writeNumber(value));
    }

    @Override
    public void truth(boolean value) {
        write(out -> out.writeBoolean(value));
    }

    @Override
    public void nothing() {
        write(JsonGenerator::writeNull);
    }

    @Override
    public void pointer(long address) {
        int length = 0;
        characters[length++] = '0';
        characters[length++] = 'x';
        for (int shift = (63 - Long.numberOfLeadingZeros(address | 1)) & ~3; shift >= 0; shift -= 4) {
            characters[length++] = Character.forDigit((int) (address >>> shift) & 15, 16);
        }
        writeCharacters(length);
    }

    @Override
    public void symbol(CharSequence name) {
        if (name.length() > characters.length) {
            characters = new char[name.length()];
        }
        name.getChars(0, name.length(), characters, 0);
        writeCharacters(name.length());
    }

    private void writeCharacters(int length) {
        try {
            json.writeString(characters, 0, length);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public void bytes(byte[] data, int offset, int length, boolean cut) {
        beginCut(cut);
        int text = Utf8.textLength(data, offset, length, cut);
        if (text < 0) {
            tagged("@hex", HexFormat.of().formatHex(data, offset, offset + length));
        } else {
            try {
                json.writeUTF8String(data, offset, text);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        endCut(cut);
    }

    @Override
    public void descriptor(int number, @Nullable Label refersTo) {
        signed(number);
        if (refersTo == null) {
            return;
        }
        // A number that comes twice, as in dup2, keeps what it referred to last.
        for (int i = 0; i < referents.size(); i++) {
            if (numbers[i] == number) {
                referents.set(i, refersTo);
                return;
            }
        }
        if (referents.size() == numbers.length) {
            numbers = Arrays.copyOf(numbers, 2 * numbers.length);
        }
        numbers[referents.size()] = number;
        referents.add(refersTo);
    }

    @Override
    public void beginStruct() {
        write(JsonGenerator::writeStartObject);
    }

    @Override
    public void endStruct() {
        write(JsonGenerator::writeEndObject);
    }

    @Override
    public void beginArray(boolean cut) {
        beginCut(cut);
        write(JsonGenerator::writeStartArray);
    }

    @Override
    public void endArray(boolean cut) {
        write(JsonGenerator::writeEndArray);
        endCut(cut);
    }

    @Override
    public void unavailable(String reason) {
        tagged("@unavailable", reason);
    }

    private void tagged(String tag, String value) {
        beginStruct();
        write(out -> out.writeStringField(tag, value));
        endStruct();
    }

    private void beginCut(boolean cut) {
        if (cut) {
            beginStruct();
            write(out -> out.writeFieldName("@cut"));
        }
    }

    private void endCut(boolean cut) {
        if (cut) {
            endStruct();
        }
    }

    private interface Step {
        void take(JsonGenerator json) throws IOException;
    }

    /**
     * Runs a step of writing. It is for steps that are rare or capture nothing; the others would allocate a lambda each
     * time.
     */
    private void write(Step step) {
        try {
            step.take(json);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
