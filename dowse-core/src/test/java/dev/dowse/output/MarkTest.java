package dev.dowse.output;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.dowse.event.Activity;
import dev.dowse.event.Category;
import dev.dowse.event.Event;
import dev.dowse.event.Origin;
import dev.dowse.event.Wait;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class MarkTest {
    private static final Origin ORIGIN = new Origin(1000, 7, 8, "a", 0);

    private static List<Mark> marks(Activity state, Wait.@Nullable Waker waker, long nanos, long runnable) {
        Wait cause = new Wait(state, Optional.of("read"), Optional.empty(), Optional.ofNullable(waker));
        return Mark.of(new Event.OffCpu(ORIGIN, cause, nanos, runnable));
    }

    @Test
    void aWaitIsDividedWhereItWasWoken() {
        Wait.Waker waker = new Wait.Waker(false, 7, 9, "b", Optional.empty());
        assertThat(marks(Activity.DISK, waker, 500, 20))
                .extracting(Mark::name, Mark::startNanos, Mark::nanos, Mark::wokenBy)
                .containsExactly(
                        tuple("disk", 1000L, 480L, Optional.empty()),
                        tuple("runnable", 1480L, 20L, Optional.of(waker)));
    }

    @Test
    void anInterruptStartsNoArrow() {
        assertThat(marks(Activity.SLEEPING, new Wait.Waker(true, 0, 0, "", Optional.empty()), 500, 20))
                .hasSize(2)
                .allMatch(mark -> mark.wokenBy().isEmpty());
    }

    @Test
    void aPreemptedThreadIsOnlyRunnable() {
        assertThat(marks(Activity.RUNNABLE, null, 500, 0))
                .extracting(Mark::category, Mark::nanos)
                .containsExactly(tuple(Category.RUNNABLE, 500L));
    }
}
