/** What a compiled script's records and maps hold, which is all that its compiler and its output share. */
@NullMarked
package dev.dowse.language.script.model;

import org.jspecify.annotations.NullMarked;
