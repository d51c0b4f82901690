/** What Prometheus and OTLP have in common: attributes, resources, metrics, and the store of their series. */
@NullMarked
package dev.dowse.export.model;

import org.jspecify.annotations.NullMarked;
