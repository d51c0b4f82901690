/** What a session is asked to be, and the file that says so. */
@NullMarked
package dev.dowse.cli.session.definition;

import org.jspecify.annotations.NullMarked;
