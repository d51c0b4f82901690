/** Output for people, laid out like perf trace's. */
@NullMarked
package dev.dowse.output.text;

import org.jspecify.annotations.NullMarked;
