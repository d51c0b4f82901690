/**
 * From a capture's deliveries to events, on the thread that consumes them. It uses {@code capture}, {@code plan} and
 * what they are made of, and gives its events to a sink of {@code stream}.
 */
@NullMarked
package dev.dowse.decode;

import org.jspecify.annotations.NullMarked;
