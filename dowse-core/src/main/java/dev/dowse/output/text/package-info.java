/** Output for people, laid out like perf trace's. It uses {@code stream} and {@code event}. */
@NullMarked
package dev.dowse.output.text;

import org.jspecify.annotations.NullMarked;
