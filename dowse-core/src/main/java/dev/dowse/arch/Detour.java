package dev.dowse.arch;

import com.google.protobuf.ByteString;
import java.util.Optional;

/**
 * A few instructions whose first bytes give way to a jump, and which a stub runs in their place. Addresses are the
 * file's own.
 *
 * @param original the instructions, and any padding after them that the jump needs
 * @param length how many of those bytes are instructions
 * @param island padding nearby that holds the jump, where the instructions have room only for a short one to it
 * @param isEntered whether other detours' jumps lead past its first instruction, so that those have to be placed first
 * @param hasJump false if only such jumps lead to it at all, and its own bytes stay as they are
 */
public record Detour(
        long address, ByteString original, int length, Optional<Island> island, boolean isEntered, boolean hasJump) {
    public record Island(long address, ByteString original) {}
}
