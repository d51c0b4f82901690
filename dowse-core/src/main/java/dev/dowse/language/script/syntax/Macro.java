package dev.dowse.language.script.syntax;

import java.util.List;

/** A macro. A parameter's name starts with "$" if it takes a variable, and with "@" if it takes a map. */
public record Macro(int at, String name, List<String> parameters, Construct.Block body) {}
