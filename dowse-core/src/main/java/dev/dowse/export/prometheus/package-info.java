/** Serves the metrics in Prometheus's text format. */
@NullMarked
package dev.dowse.export.prometheus;

import org.jspecify.annotations.NullMarked;
