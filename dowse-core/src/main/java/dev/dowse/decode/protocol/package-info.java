/**
 * One parser for each protocol. A parser is given a connection's bytes in any pieces, and says where requests begin and
 * end. Nothing that comes over the wire is trusted.
 */
@NullMarked
package dev.dowse.decode.protocol;

import org.jspecify.annotations.NullMarked;
