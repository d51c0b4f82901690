/**
 * From a request to a plan: every name looked up, and nothing attached. It needs no privileges beyond reading files.
 */
@NullMarked
package dev.dowse.plan;

import org.jspecify.annotations.NullMarked;
