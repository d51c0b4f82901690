package dev.dowse.export.otlp;

import com.google.protobuf.ByteString;
import com.google.protobuf.CodedInputStream;
import com.google.protobuf.WireFormat;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Optional;
import java.util.Set;

/**
 * What a collector has answered.
 *
 * @param rejected how many items a partial success has turned down
 * @param message the collector's own words, if it has any
 */
record Reply(int status, Optional<Duration> retryAfter, long rejected, String message) {
    private static final Set<Integer> RETRYABLE = Set.of(429, 502, 503, 504);
    private static final Duration LONGEST_WAIT = Duration.ofHours(1);

    // A partial success is a response's first field. It and a failure's Status both have their message second.
    private static final int PARTIAL_SUCCESS = 1 << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED;
    private static final int REJECTED = 1 << 3 | WireFormat.WIRETYPE_VARINT;
    private static final int MESSAGE = 2 << 3 | WireFormat.WIRETYPE_LENGTH_DELIMITED;

    static Reply of(int status, Optional<String> retryAfter, boolean isProtobuf, ByteString body) {
        Reply plain = new Reply(status, retryAfter.flatMap(Reply::waitOf), 0, "");
        if (!isProtobuf) {
            return plain.isSuccess() ? plain : plain.with(0, body.toStringUtf8());
        }
        try {
            return plain.read(body);
        } catch (IOException e) {
            return plain;
        }
    }

    private Reply with(long count, String words) {
        return new Reply(status, retryAfter, count, words);
    }

    private Reply read(ByteString body) throws IOException {
        CodedInputStream in = body.newCodedInput();
        Reply found = this;
        for (int tag = in.readTag(); tag != 0; tag = in.readTag()) {
            switch (tag) {
                case PARTIAL_SUCCESS -> in.pushLimit(in.readRawVarint32());
                case REJECTED -> found = found.with(in.readInt64(), found.message);
                case MESSAGE -> found = found.with(found.rejected, in.readString());
                default -> in.skipField(tag);
            }
        }
        return found;
    }

    /** A number of seconds, or a date. */
    private static Optional<Duration> waitOf(String header) {
        try {
            Duration wait = header.matches("\\d{1,18}")
                    ? Duration.ofSeconds(Long.parseLong(header))
                    : Duration.between(
                            Instant.now(), DateTimeFormatter.RFC_1123_DATE_TIME.parse(header, Instant::from));
            return Optional.of(wait.compareTo(LONGEST_WAIT) > 0 ? LONGEST_WAIT : wait)
                    .filter(Duration::isPositive);
        } catch (DateTimeParseException e) {
            return Optional.empty();
        }
    }

    boolean isSuccess() {
        return status / 100 == 2;
    }

    boolean isRetryable() {
        return RETRYABLE.contains(status);
    }
}
