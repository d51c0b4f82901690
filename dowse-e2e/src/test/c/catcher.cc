// A library that throws through a C function of its host, and catches beyond it.
extern "C" long catch_beyond(long (*through)(long (*)(void)))
{
    try {
        return through([]() -> long { throw 7L; });
    } catch (long thrown) {
        return thrown;
    }
}
