/** What the debug information says: functions and their inlined copies, lines, types, and where variables are. */
@NullMarked
package dev.dowse.binary.dwarf;

import org.jspecify.annotations.NullMarked;
