// A shared library, built twice so that a test can tell which copy was probed.
long twice(long value)
{
    return value * FACTOR;
}
