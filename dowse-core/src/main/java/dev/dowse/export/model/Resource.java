package dev.dowse.export.model;

/**
 * Whom a metric, a span or a profile is about.
 *
 * @param labels the attributes that tell one service's series from another's, and that outlast a restart
 * @param attributes all of them, with the host's and the ids
 */
public record Resource(Attributes labels, Attributes attributes) {}
