/**
 * Background sessions, as a client of the library. A command reads a session's {@link
 * dev.dowse.cli.session.Definition}, changes it, and hands it back; the session's process then makes it true. Nothing
 * here prints, or knows of options.
 */
@NullMarked
package dev.dowse.cli.session;

import org.jspecify.annotations.NullMarked;
