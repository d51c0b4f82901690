/** What the {@code dowse} command needs beyond the API. It is exported to that module alone. */
@NullMarked
package dev.dowse.launcher;

import org.jspecify.annotations.NullMarked;
