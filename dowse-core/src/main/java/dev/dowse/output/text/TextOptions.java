package dev.dowse.output.text;

import dev.dowse.request.Request;

/**
 * How text is laid out.
 *
 * @param rows how many lines a summary or a profile may take
 * @param wholeStacks how many of a profile's stacks to give in full; with 0, as many as fit are given in short
 * @param showsIdle whether a profile has the idle threads among the others
 * @param grouping whether a profile has a line for each process or each thread
 */
public record TextOptions(
        boolean colour, int rows, boolean histograms, int wholeStacks, boolean showsIdle, Request.Grouping grouping) {}
