package dev.dowse.output.ctf;

import static dev.dowse.output.ctf.Bounds.NONE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.dowse.event.Event;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BoundsTest {
    private static final int LIMIT = 64 << 10;
    private static final List<MadeSpan> WRITES = Recordings.writes(10_000);

    @TempDir
    Path parent;

    private Path write(Bounds bounds) throws IOException {
        return Recordings.write(parent.resolve("r"), bounds, WRITES);
    }

    @Test
    void piecesStandAloneAndTogetherAreTheWhole() throws Exception {
        Path folder = write(new Bounds(NONE, LIMIT, NONE, Bounds.Kept.ALL));
        List<Event> joined = new ArrayList<>();
        assertThat(Folder.pieces(folder)).hasSizeGreaterThan(5);
        for (Path piece : Folder.pieces(folder)) {
            assertThat(Recordings.size(piece)).isLessThanOrEqualTo(LIMIT);
            joined.addAll(Recordings.read(piece));
        }
        assertThat(joined).isEqualTo(Recordings.live(WRITES)).isEqualTo(Recordings.read(folder));
    }

    @Test
    void theLastPiecesAreKept() throws Exception {
        Path folder = write(new Bounds(NONE, NONE, 1_000_000_000, new Bounds.Kept(3, NONE, NONE)));
        assertThat(folder.toFile().list()).containsExactlyInAnyOrder("piece-000009", "piece-000010", "piece-000011");
        assertThat(Recordings.read(folder)).isEqualTo(Recordings.live(WRITES.subList(7999, 10_000)));
    }

    @Test
    void piecesThatAreRemovedMakeRoom() throws Exception {
        Path folder = write(new Bounds(4 * LIMIT, LIMIT, NONE, new Bounds.Kept(2, NONE, NONE)));
        assertThat(Recordings.read(folder).getLast())
                .isEqualTo(Recordings.live(WRITES).getLast());
    }

    @Test
    void theOldestPiecesGoBeforeAllAreTooLarge() throws Exception {
        Path folder = write(new Bounds(NONE, LIMIT, NONE, new Bounds.Kept(NONE, 4 * LIMIT, NONE)));
        assertThat(Recordings.size(folder)).isBetween(2L * LIMIT, 4L * LIMIT);
        assertThat(Recordings.read(folder).getLast())
                .isEqualTo(Recordings.live(WRITES).getLast());
    }

    @ParameterizedTest
    @ValueSource(longs = {NONE, LIMIT})
    void aRecordingStopsAtItsLimit(long pieceBytes) throws Exception {
        assertThatThrownBy(() -> write(new Bounds(3 * LIMIT, pieceBytes, NONE, Bounds.Kept.ALL)))
                .isInstanceOf(RecordingSink.Full.class);
        assertThat(Recordings.size(parent)).isBetween(2L * LIMIT, 3L * LIMIT);
        List<Event> events = Recordings.read(parent.resolve("r"));
        assertThat(events.removeLast())
                .isEqualTo(new Event.Notice("the recording ends where it reached its size limit"));
        assertThat(events).hasSizeGreaterThan(1000).isEqualTo(Recordings.live(WRITES.subList(0, events.size())));
    }

    @Test
    void aPieceThatIsMissingIsAGap() throws Exception {
        Path folder = write(new Bounds(NONE, LIMIT, NONE, Bounds.Kept.ALL));
        new Folder(folder, Folder.Existing.REFUSE, Optional.empty()).removePiece(folder.resolve("piece-000002"));
        assertThat(Recordings.read(folder))
                .filteredOn(Event.Lost.class::isInstance)
                .containsExactly(new Event.Lost("piece 2 of the recording is missing", OptionalLong.empty()));
    }
}
