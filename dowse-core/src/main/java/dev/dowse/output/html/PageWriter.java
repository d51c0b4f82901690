package dev.dowse.output.html;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Base64;
import java.util.List;
import java.util.zip.Deflater;
import java.util.zip.DeflaterOutputStream;
import org.jspecify.annotations.Nullable;

/**
 * Writes the page's script, and then its data as that comes: records, which {@code records.ts} describes, in chunks of
 * deflated JSON in Base64. So nothing from the target is ever markup, and a page that is cut short has all but its last
 * chunk.
 */
final class PageWriter {
    private static final int CHUNK_BYTES = 1 << 20;

    private final OutputStream stream;
    private final ByteArrayOutputStream chunk = new ByteArrayOutputStream();
    private final JsonGenerator json;
    private long bytesSent;

    PageWriter(OutputStream stream) throws IOException {
        this.stream = stream;
        this.json = new JsonFactory().createGenerator(chunk);
        json.writeStartArray();
    }

    void begin() throws IOException {
        try (InputStream head = PageWriter.class.getResourceAsStream("page.html")) {
            requireNonNull(head, "the jar has no page.html").transferTo(stream);
        }
    }

    /** Writes a record. Each field is a number, a string, a boolean, null, or a list of such. */
    void record(String tag, @Nullable Object... fields) throws IOException {
        json.writeStartArray();
        json.writeString(tag);
        for (Object field : fields) {
            write(field);
        }
        json.writeEndArray();
        if (chunk.size() >= CHUNK_BYTES) {
            send();
        }
    }

    private void write(@Nullable Object field) throws IOException {
        if (field instanceof List<?> list) {
            json.writeStartArray();
            for (Object element : list) {
                write(element);
            }
            json.writeEndArray();
        } else {
            json.writeObject(field);
        }
    }

    /** How much JSON the browser will have to hold. */
    long size() {
        return bytesSent + chunk.size();
    }

    void send() throws IOException {
        json.writeEndArray();
        json.flush();
        ByteArrayOutputStream deflated = new ByteArrayOutputStream();
        try (Deflater deflater = new Deflater(Deflater.BEST_SPEED);
                OutputStream deflating = new DeflaterOutputStream(deflated, deflater, 1 << 14)) {
            chunk.writeTo(deflating);
        }
        String base64 = Base64.getEncoder().encodeToString(deflated.toByteArray());
        stream.write(("<script type=\"text/plain\" class=\"chunk\">" + base64 + ".</script>\n").getBytes(US_ASCII));
        stream.flush();
        bytesSent += chunk.size();
        chunk.reset();
        json.writeStartArray();
    }
}
