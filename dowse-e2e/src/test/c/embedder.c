// embedder LIBPYTHON ARGUMENT...: a program that runs Python from its library.
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    void *library = dlopen(arguments[1], RTLD_NOW | RTLD_GLOBAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 2;
    }
    int (*run)(int, char **) = dlsym(library, "Py_BytesMain");
    return run(count - 1, arguments + 1);
}
