package dev.dowse.output.html;

import dev.dowse.event.ThreadProfile;
import dev.dowse.event.stream.ValueSink;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * What the page has in common with the text format.
 *
 * @param values lays out the values that it is given
 * @param isIdle whether a thread is left out of a profile at first
 */
public record TextForms(Function<Consumer<ValueSink>, String> values, Predicate<ThreadProfile> isIdle) {}
