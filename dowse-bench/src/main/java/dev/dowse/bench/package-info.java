/** Runs tracers as commands on the same work, and compares what they add to it. It uses no other part of dowse. */
@NullMarked
package dev.dowse.bench;

import org.jspecify.annotations.NullMarked;
