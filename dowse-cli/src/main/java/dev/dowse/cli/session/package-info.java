/** The session commands, with LTTng's options. Each reads a session's definition, changes it, and hands it back. */
@NullMarked
package dev.dowse.cli.session;

import org.jspecify.annotations.NullMarked;
