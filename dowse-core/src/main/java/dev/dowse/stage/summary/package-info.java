/** The stage that adds up counts and times, whether from events or as the BPF programs have counted them. */
@NullMarked
package dev.dowse.stage.summary;

import org.jspecify.annotations.NullMarked;
