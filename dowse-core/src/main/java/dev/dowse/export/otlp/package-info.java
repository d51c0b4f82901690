/** Sends spans, metrics and profiles by OTLP over HTTP, from bounded queues. */
@NullMarked
package dev.dowse.export.otlp;

import org.jspecify.annotations.NullMarked;
