/** Makes metrics, spans and profiles of a trace's events, under the names of OpenTelemetry's conventions. */
@NullMarked
package dev.dowse.export;

import org.jspecify.annotations.NullMarked;
