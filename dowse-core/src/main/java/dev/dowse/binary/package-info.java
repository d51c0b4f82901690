/** What is in an ELF file: functions, libraries needed, instructions. It uses {@code sys} and iced-x86. */
@NullMarked
package dev.dowse.binary;

import org.jspecify.annotations.NullMarked;
