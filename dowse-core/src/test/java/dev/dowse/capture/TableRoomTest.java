package dev.dowse.capture;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class TableRoomTest {
    @Test
    void freedEntriesAreUsedAgainOnlyOnceThoseAheadRunOut() {
        TableRoom room = new TableRoom(2, 12);
        room.take(room.find(4).orElseThrow(), 4);
        room.free(2, 4);
        assertThat(room.find(4)).hasValue(6);
        room.take(6, 4);
        assertThat(room.find(4)).hasValue(2);
        assertThat(room.find(5)).isEmpty();
    }
}
