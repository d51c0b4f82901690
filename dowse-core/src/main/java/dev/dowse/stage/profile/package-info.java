/** The stage that adds up waits and samples into a profile. */
@NullMarked
package dev.dowse.stage.profile;

import org.jspecify.annotations.NullMarked;
