/** A session's process, which makes its definition true. Nothing here prints, or knows of options. */
@NullMarked
package dev.dowse.cli.session.daemon;

import org.jspecify.annotations.NullMarked;
