/** What the views of a profile read from its rows: whose code a frame is, what a wait is for, and who is idle. */
@NullMarked
package dev.dowse.event.profile;

import org.jspecify.annotations.NullMarked;
