/**
 * What each syscall's arguments are: what the kernel side must copy for them, and how they read. The tables are
 * resources beside these classes. It uses {@code abi}, {@code wire} and {@code stream}.
 */
@NullMarked
package dev.dowse.syscall;

import org.jspecify.annotations.NullMarked;
