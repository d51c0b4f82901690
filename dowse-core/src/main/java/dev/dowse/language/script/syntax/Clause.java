package dev.dowse.language.script.syntax;

import dev.dowse.language.expr.Syntax;
import java.util.List;
import java.util.Optional;

/** Probes, and what to do when one of them fires and the predicate holds. */
public record Clause(List<AttachPoint> points, Optional<Syntax> predicate, Construct.Block body) {}
