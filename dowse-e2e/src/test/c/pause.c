// The process of a pod's sandbox, which only holds its namespaces.
#include <unistd.h>

int main(void)
{
    for (;;)
        pause();
}
