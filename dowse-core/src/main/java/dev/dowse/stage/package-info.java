/** What the stages share. A stage takes events and gives events, and each is a package below this one. */
@NullMarked
package dev.dowse.stage;

import org.jspecify.annotations.NullMarked;
