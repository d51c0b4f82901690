// "inheritance show ..." prints all that a process inherits. "inheritance spoil PROGRAM..." makes all of it unusual and
// runs PROGRAM, with an argument added that is not UTF-8.
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void print_bytes(const char *label, const char *text)
{
    printf("%s ", label);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        printf(*c < ' ' || *c > '~' ? "\\x%02x" : "%c", *c);
    puts("");
}

static int show(char **argv)
{
    for (char **argument = argv; *argument; argument++)
        print_bytes("argument", *argument);
    for (char **variable = environ; *variable; variable++)
        print_bytes("variable", *variable);
    for (int fd = 0; fd < 300; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf("descriptor %d flags %o\n", fd, fcntl(fd, F_GETFL));
    struct rlimit limit;
    for (int resource = 0; resource < RLIM_NLIMITS; resource++)
        if (!getrlimit(resource, &limit))
            printf("limit %d %lu %lu\n", resource, limit.rlim_cur, limit.rlim_max);
    sigset_t blocked;
    struct sigaction action;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < NSIG; number++)
        if (!sigaction(number, NULL, &action) && (action.sa_handler == SIG_IGN || sigismember(&blocked, number)))
            printf("signal %d ignored %d blocked %d\n", number, action.sa_handler == SIG_IGN,
                   sigismember(&blocked, number));
    printf("umask %o uid %d group %d session %d\n", umask(0), getuid(), getpgrp(), getsid(0));
    return 0;
}

int main(int argc, char **argv)
{
    if (!strcmp(argv[1], "show"))
        return show(argv);

    close(0);
    dup2(open("/dev/null", O_WRONLY | O_APPEND | O_CLOEXEC), 7);
    dup2(7, 10);
    close(0);
    umask(027);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){500, 2000});
    signal(SIGPIPE, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    signal(SIGCHLD, SIG_IGN);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    sigaddset(&blocked, SIGTERM);
    sigprocmask(SIG_SETMASK, &blocked, NULL);

    char *environment[] = {
        "PATH=/usr/bin:/bin",        "odd.name=1", "BYTES=\xff\xfe", "LANG=C", "PWD=/not/here", "here=not the shell's",
        "JAVA_TOOL_OPTIONS=-Xbogus", NULL};
    char **command = calloc(argc + 2, sizeof(*command));
    memcpy(command, argv + 2, (argc - 2) * sizeof(*command));
    command[argc - 2] = "caf\xc3\xa9 \xff";
    command[argc - 1] = "";
    execve(command[0], command, environment);
    return 127;
}
