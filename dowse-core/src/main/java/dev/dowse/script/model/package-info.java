/**
 * What a compiled script's records and maps hold, which is all that its compiler and its output share. It uses {@code expr}.
 */
@NullMarked
package dev.dowse.script.model;

import org.jspecify.annotations.NullMarked;
