/**
 * What each syscall's arguments are: what the BPF programs must copy for them, and how they read. The tables are
 * resources beside these classes.
 */
@NullMarked
package dev.dowse.decode.syscall;

import org.jspecify.annotations.NullMarked;
