/** What an ELF file says: its functions, markers and libraries, and where its debug files are. */
@NullMarked
package dev.dowse.binary.elf;

import org.jspecify.annotations.NullMarked;
