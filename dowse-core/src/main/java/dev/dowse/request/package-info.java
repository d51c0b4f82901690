/** What to watch, and in whom. Requests are immutable and need no privileges. It uses no other package of dowse. */
@NullMarked
package dev.dowse.request;

import org.jspecify.annotations.NullMarked;
