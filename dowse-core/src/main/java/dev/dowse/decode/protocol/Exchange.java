package dev.dowse.decode.protocol;

import dev.dowse.event.TraceContext;
import dev.dowse.event.Value;
import dev.dowse.event.stream.Label;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** What a parser knows of one request and its response. Its texts are given with a character for each byte. */
public final class Exchange {
    private static final int LONGEST_NAME = 4096;

    private final Moment began;
    private final String name;
    private final SequencedMap<String, Value> details = new LinkedHashMap<>(4);
    private int footprint;
    private @Nullable Value status;
    private @Nullable TraceContext trace;

    Exchange(Moment began, String name) {
        this.began = began;
        this.name = decode(name.length() > LONGEST_NAME ? name.substring(0, LONGEST_NAME) + "..." : name);
        this.footprint = this.name.length();
    }

    private static String decode(String bytes) {
        return Label.ofBytes(bytes.getBytes(StandardCharsets.ISO_8859_1), 0, bytes.length())
                .text();
    }

    public Moment began() {
        return began;
    }

    public String name() {
        return name;
    }

    public Optional<Value> status() {
        return Optional.ofNullable(status);
    }

    public SequencedMap<String, Value> details() {
        return details;
    }

    /** The distributed trace that the request says it is part of. */
    public Optional<TraceContext> trace() {
        return Optional.ofNullable(trace);
    }

    public int footprint() {
        return footprint;
    }

    /** Drops what was taken from a response that may have been another request's. */
    public void forgetResponse() {
        status = null;
        List.of("response_headers", "reply", "message").forEach(details::remove);
    }

    void setStatus(Value value) {
        status = value;
    }

    void setStatus(String word) {
        status = new Value.Symbol(word);
    }

    /** A database's request has succeeded if no error has come by the end of its response. */
    void succeedUnlessFailed() {
        if (status == null) {
            setStatus("OK");
        }
    }

    void setTrace(TraceContext context) {
        trace = context;
    }

    void put(String field, Value value) {
        details.put(field, value);
    }

    void put(String field, String text) {
        footprint += text.length();
        put(field, new Value.Text(decode(text)));
    }

    void put(String field, List<String> texts) {
        texts.forEach(text -> footprint += text.length());
        put(
                field,
                new Value.Array(texts.stream()
                        .<Value>map(text -> new Value.Text(decode(text)))
                        .toList()));
    }
}
