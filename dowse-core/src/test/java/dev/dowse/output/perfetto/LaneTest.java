package dev.dowse.output.perfetto;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

class LaneTest {
    private record Slice(long start, long end) {}

    /** {@code slice} is null for an end. */
    private record Edge(long time, @Nullable Slice slice) {}

    /** Pairs the edges as Perfetto does: a stable sort by time, then like brackets. */
    @Property
    void whatALaneTakesIsReadBackUnchanged(@ForAll @Size(max = 60) List<@IntRange(max = 899) Integer> seeds) {
        List<Slice> offered = seeds.stream()
                .map(seed -> new Slice(seed / 30, seed / 30 + 1 + seed % 30))
                .sorted(Comparator.comparingLong(Slice::end))
                .toList();
        Lane lane = new Lane();
        List<Edge> edges = new ArrayList<>();
        for (Slice slice : offered) {
            long start = lane.take(slice.start(), slice.end());
            if (start != Lane.REFUSED) {
                assertThat(start).isBetween(slice.start() - 1, slice.start());
                edges.add(new Edge(start, slice));
                edges.add(new Edge(slice.end(), null));
            }
        }
        edges.sort(Comparator.comparingLong(Edge::time));
        Deque<Slice> open = new ArrayDeque<>();
        for (Edge edge : edges) {
            if (edge.slice() != null) {
                open.push(edge.slice());
            } else {
                assertThat(open.pop().end()).isEqualTo(edge.time());
            }
        }
    }

    @Test
    void aCallIsTakenAroundMoreCallsThanALaneRemembers() {
        Lane lane = new Lane();
        for (long at = 10; at < 100_000; at += 10) {
            assertThat(lane.take(at, at + 5)).isEqualTo(at);
        }
        assertThat(lane.take(17, 200_000)).isEqualTo(17);
    }

    @Test
    void callsThatEndTogetherAreTakenInAnyOrder() {
        Lane lane = new Lane();
        assertThat(LongStream.of(20, 10, 30).map(start -> lane.take(start, 50))).containsExactly(20L, 10L, 30L);
    }

    @Test
    void aCallThatBeginsWithOneInsideItIsMovedAhead() {
        Lane lane = new Lane();
        lane.take(10, 20);
        assertThat(lane.take(10, 30)).isEqualTo(9);
    }
}
