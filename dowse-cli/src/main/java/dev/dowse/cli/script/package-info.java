/** The script command, with bpftrace's options. */
@NullMarked
package dev.dowse.cli.script;

import org.jspecify.annotations.NullMarked;
