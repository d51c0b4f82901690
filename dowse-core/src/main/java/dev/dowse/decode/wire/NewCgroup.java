package dev.dowse.decode.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.dowse.abi.Abi;
import java.nio.ByteBuffer;
import java.util.Optional;

/**
 * A {@code struct cgroup_record}.
 *
 * @param path empty if it was too long for the record
 * @param isInScope whether the hook has taken the cgroup in
 */
public record NewCgroup(long id, Optional<String> path, boolean isInScope) {
    public static NewCgroup of(ByteBuffer data, int at) {
        int room = Abi.CGROUP_PATH_WORDS * Long.BYTES;
        int length = Chunks.stringLength(data, at + Abi.CgroupRecord.PATH, room);
        return new NewCgroup(
                data.getLong(at + Abi.CgroupRecord.ID),
                Optional.of(new String(data.array(), at + Abi.CgroupRecord.PATH, length, UTF_8))
                        .filter(_ -> length < room - 1),
                data.getLong(at + Abi.CgroupRecord.IS_IN_SCOPE) != 0);
    }
}
