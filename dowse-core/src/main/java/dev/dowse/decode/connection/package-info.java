/**
 * Makes requests of the bytes that sockets and TLS sessions carry. It finds each connection's protocol, keeps its parser
 * in step, and says for which request another was made.
 */
@NullMarked
package dev.dowse.decode.connection;

import org.jspecify.annotations.NullMarked;
