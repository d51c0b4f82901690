package dev.dowse.export.otlp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.protobuf.ByteString;
import dev.dowse.e2e.fuzz.Fuzzer;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/** What a collector answers: the input stands both for the body and for {@code Retry-After}. */
public final class ReplyFuzzer implements Fuzzer {
    @Override
    public List<byte[]> seeds() {
        return Fuzzer.texts("\n\007\b\003\022\003old", "\b\003\022\003bad", "120", "Thu, 01 Jan 2099 00:00:00 GMT");
    }

    @Override
    public boolean accepts(byte[] input) {
        Reply reply = Reply.of(200, Optional.of(new String(input, ISO_8859_1)), true, ByteString.copyFrom(input));
        reply.retryAfter().ifPresent(wait -> assertThat(wait).isBetween(Duration.ofNanos(1), Duration.ofHours(1)));
        return reply.retryAfter().isPresent() || !reply.message().isEmpty();
    }
}
