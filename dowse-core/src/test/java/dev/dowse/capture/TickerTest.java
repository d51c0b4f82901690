package dev.dowse.capture;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import dev.dowse.capture.rings.Deliveries;
import dev.dowse.capture.rings.Ticker;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;

class TickerTest {
    @Test
    void workThatThrowsIsTheTracesFailure() throws Exception {
        Deliveries deliveries = new Deliveries(0);
        RuntimeException refusal = new IllegalStateException("refused");
        CountDownLatch rounds = new CountDownLatch(3);
        try (Ticker ticker = new Ticker("test", deliveries)) {
            ticker.repeat(1000, () -> {
                rounds.countDown();
                if (rounds.getCount() == 0) {
                    throw refusal;
                }
            });
            assertThat(rounds.await(1, MINUTES)).isTrue();
        }
        assertThat(deliveries.failure()).isSameAs(refusal);
    }
}
