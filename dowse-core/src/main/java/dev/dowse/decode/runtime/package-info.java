/** What all runtimes share: how a build is recognised, and how the records of its code become frames. */
@NullMarked
package dev.dowse.decode.runtime;

import org.jspecify.annotations.NullMarked;
