/** The groups of options that several commands share, each of which applies itself to a request. */
@NullMarked
package dev.dowse.cli.options;

import org.jspecify.annotations.NullMarked;
