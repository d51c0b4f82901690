/** How a command finds a session's process and talks to it. */
@NullMarked
package dev.dowse.cli.session.protocol;

import org.jspecify.annotations.NullMarked;
