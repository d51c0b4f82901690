package dev.dowse.binary.elf;

import java.util.List;
import java.util.Optional;

/** What the dynamic loader is told to load, and where to look. */
public record Dependencies(
        Optional<String> interpreter, List<String> needed, List<String> rpath, List<String> runpath) {}
