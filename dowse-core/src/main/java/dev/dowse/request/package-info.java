/** What to watch, in whom, and what to make of it. Requests are immutable and need no privileges. */
@NullMarked
package dev.dowse.request;

import org.jspecify.annotations.NullMarked;
