/** The stage that picks out the events which a request asks for, where the BPF programs have not. */
@NullMarked
package dev.dowse.stage.select;

import org.jspecify.annotations.NullMarked;
