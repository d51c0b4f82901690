package dev.dowse.event;

import java.util.Optional;

/** A line of a program's source, and the function that it is in if that is known. */
public record SourceLine(String file, int line, Optional<String> function) {}
