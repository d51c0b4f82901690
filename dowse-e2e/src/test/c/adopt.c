// Runs a command and adopts its orphans, so that a test can learn how they end.
// usage: adopt COMMAND... On standard error it prints the command's pid, and then how each other process ended.
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    pid_t command = fork();
    if (!command) {
        execv(argv[1], argv + 1);
        return 127;
    }
    fprintf(stderr, "adopt: started %d\n", command);
    int status;
    for (pid_t ended; (ended = wait(&status)) > 0;)
        if (ended != command)
            fprintf(stderr, "adopt: orphan %d\n", status);
    return 0;
}
