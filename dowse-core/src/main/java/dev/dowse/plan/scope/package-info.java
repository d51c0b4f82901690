/** Finds what a target's name stands for: some processes, or the cgroups of a unit, a container or pods. */
@NullMarked
package dev.dowse.plan.scope;

import org.jspecify.annotations.NullMarked;
