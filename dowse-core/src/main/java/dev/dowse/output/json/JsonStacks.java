package dev.dowse.output.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.SerializableString;
import com.fasterxml.jackson.core.io.SerializedString;
import dev.dowse.event.Frame;
import dev.dowse.event.Stack;
import java.io.IOException;
import java.io.StringWriter;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;

/** Writes the fields {@code stack} and {@code kernel_stack}. A stack that comes again is not encoded again. */
final class JsonStacks {
    private static final int MOST_CHARACTERS_KEPT = 4 << 20;

    private record Encoded(SerializableString user, SerializableString kernel) {}

    private final JsonFactory factory = new JsonFactory();
    private final IdentityHashMap<Stack, Encoded> known = new IdentityHashMap<>();
    private int kept;

    void write(Stack stack, JsonGenerator json) throws IOException {
        write("stack", stack, json);
    }

    /** Writes the user frames under a name, and the kernel's under that name with {@code kernel_} before it. */
    void write(String name, Stack stack, JsonGenerator json) throws IOException {
        Encoded encoded = known.get(stack);
        if (encoded == null) {
            encoded = new Encoded(encode(stack.frames(), stack.cut()), encode(stack.kernelFrames(), Optional.empty()));
            kept += encoded.user().charLength() + encoded.kernel().charLength();
            if (kept > MOST_CHARACTERS_KEPT) {
                known.clear();
                kept = 0;
            }
            known.put(stack, encoded);
        }
        if (!stack.frames().isEmpty() || stack.cut().isPresent()) {
            json.writeFieldName(name);
            json.writeRawValue(encoded.user());
        }
        if (!stack.kernelFrames().isEmpty()) {
            json.writeFieldName("kernel_".concat(name));
            json.writeRawValue(encoded.kernel());
        }
    }

    private SerializableString encode(List<Frame> frames, Optional<String> cut) throws IOException {
        StringWriter text = new StringWriter();
        try (JsonGenerator json = factory.createGenerator(text)) {
            json.writeStartArray();
            for (Frame frame : frames) {
                write(frame, json);
            }
            if (cut.isPresent()) {
                json.writeStartObject();
                json.writeStringField("@cut", cut.get());
                json.writeEndObject();
            }
            json.writeEndArray();
        }
        return new SerializedString(text.toString());
    }

    private static void write(Frame frame, JsonGenerator json) throws IOException {
        json.writeStartObject();
        json.writeStringField("function", frame.label());
        if (frame.runtime().isPresent()) {
            json.writeStringField("runtime", frame.runtime().get());
        } else if (frame.object().isPresent()) {
            json.writeStringField("object", frame.object().get());
        }
        if (frame.address() != 0) {
            json.writeStringField("address", "0x" + Long.toHexString(frame.address()));
        }
        if (frame.file().isPresent()) {
            json.writeStringField("file", frame.file().get());
        }
        if (frame.line().isPresent()) {
            json.writeNumberField("line", frame.line().getAsInt());
        }
        json.writeBooleanField("inlined", frame.inlined());
        json.writeEndObject();
    }
}
