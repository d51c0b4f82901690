/**
 * What the debug information says: functions and their inlined copies, lines, types, and where variables are. It may
 * use binary, code, expr and sys.
 */
@NullMarked
package dev.dowse.dwarf;

import org.jspecify.annotations.NullMarked;
