/** Chooses requests by their filters, and keeps a trace to what happens during some of them. */
@NullMarked
package dev.dowse.stage.requests;

import org.jspecify.annotations.NullMarked;
