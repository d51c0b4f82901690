package dev.dowse.event;

import java.util.Optional;
import java.util.OptionalLong;

/**
 * An address in a traced process.
 *
 * @param mapping a file's path, or {@code [heap]}, {@code [stack]} or {@code [anon]}; empty if it could not be read
 * @param offset where the address is in that file
 * @param function the function that holds the address, if the file has a symbol that covers it
 */
public record Location(long address, Optional<String> mapping, OptionalLong offset, Optional<String> function) {}
