// The dowse command. A JVM cannot pass on argv bytes, descriptors, limits and signal state unchanged, so this first
// forks a child that keeps them, and then becomes the JVM. It is bin/dowse, beside lib/ and runtime/.
//
// The child waits on a socket, and ends quietly whenever that closes:
//   JVM:   "COUNT USER\0"  USER may be empty. The command is the COUNT strings that follow, or else the last COUNT
//                          arguments
//   child: errno, path     0 and the program's path, or why it was not found; negative if USER was the trouble
//   JVM:   one byte        the probes are live
//   child: errno           only if exec fails
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <pwd.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    OWN_FAILURE = 125,
    NOT_RUNNABLE = 126,
    NOT_FOUND = 127,
    FEW_CPUS = 4,
};

static _Noreturn void fail(const char *what)
{
    fprintf(stderr, "dowse: cannot %s: %s\n", what, strerror(errno));
    _exit(OWN_FAILURE);
}

// A checkout's ./dowse is a shell script, and a shell changes the environment. It pipes in the one that it was given.
static char **original_environment(void)
{
    const char *number = secure_getenv("DOWSE_ENVIRONMENT_FD");
    FILE *pipe = number ? fdopen(atoi(number), "r") : NULL;
    if (!pipe)
        return environ;
    char **variables = NULL;
    for (size_t count = 0, size = 0;; count++) {
        if (!(variables = realloc(variables, (count + 1) * sizeof(*variables))))
            fail("copy the environment");
        variables[count] = NULL;
        if (getdelim(&variables[count], &size, '\0', pipe) < 0) {
            variables[count] = NULL;
            fclose(pipe);
            return variables;
        }
    }
}

static int become(const char *name)
{
    char *end;
    unsigned long uid = strtoul(name, &end, 10);
    struct passwd *user = getpwnam(name);
    if (!user && !*end)
        user = getpwuid(uid);
    if (!user)
        return ENOENT;
    return initgroups(user->pw_name, user->pw_gid) || setgid(user->pw_gid) || setuid(user->pw_uid) ? errno : 0;
}

static int check_program(const char *path)
{
    struct stat status;
    return stat(path, &status) || access(path, X_OK) ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
}

// Done here and not by execvp, so that a trace starts with the one execve that works.
static int find_program(const char *name, char path[PATH_MAX])
{
    if (!*name || strchr(name, '/'))
        return snprintf(path, PATH_MAX, "%s", name) >= PATH_MAX ? ENAMETOOLONG : check_program(path);
    int result = ENOENT;
    for (const char *folder = getenv("PATH") ?: "/bin:/usr/bin", *end;; folder = end + 1) {
        end = strchrnul(folder, ':');
        if (snprintf(path, PATH_MAX, "%.*s/%s", end == folder ? 1 : (int)(end - folder), end == folder ? "." : folder,
                     name) < PATH_MAX) {
            int error = check_program(path);
            if (!error)
                return 0;
            if (error == EACCES && !access(path, F_OK))
                result = error;
        }
        if (!*end)
            return result;
    }
}

static _Noreturn void await_command(int socket, int argc, char **argv)
{
    // The words are out of one argument, which the kernel limits to 128 KB. A byte that is not UTF-8 has become three.
    static char request[512 << 10];
    ssize_t size = read(socket, request, sizeof(request) - 1);
    if (size <= 0)
        _exit(0);
    char *user, *word = strchr(request, '\0') + 1;
    long count = strtol(request, &user, 10);
    char **command = word < request + size ? calloc(count + 1, sizeof(*command)) : argv + argc - count;
    if (!command)
        fail("copy the command");
    for (long i = 0; word < request + size; word = strchr(word, '\0') + 1)
        command[i++] = word;
    struct {
        int error;
        char path[PATH_MAX];
    } reply = {.error = user[1] ? -become(user + 1) : 0};
    if (!reply.error)
        reply.error = find_program(command[0], reply.path);
    if (send(socket, &reply, sizeof(reply), MSG_NOSIGNAL) < 0 || reply.error || read(socket, request, 1) != 1)
        _exit(0);
    execvp(reply.path, command);
    int error = errno;
    send(socket, &error, sizeof(error), MSG_NOSIGNAL);
    _exit(error == ENOENT ? NOT_FOUND : NOT_RUNNABLE);
}

// The JVM reads these from a descriptor, which tells it whether the terminal sent them. SIGHUP stays ignored under
// nohup. SIGINT does not stay ignored in a script's background job, where it is the usual way to end a tracer.
static int keep_back_signals(void)
{
    sigset_t kept;
    sigemptyset(&kept);
    sigaddset(&kept, SIGINT);
    sigaddset(&kept, SIGTERM);
    sigaddset(&kept, SIGQUIT);
    struct sigaction hangup;
    if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
        sigaddset(&kept, SIGHUP);
    sigprocmask(SIG_SETMASK, &kept, NULL);
    signal(SIGCHLD, SIG_DFL);
    return signalfd(-1, &kept, 0);
}

// Capabilities that setcap has put on this file would end with the exec. The command's process goes without them.
static void hand_on_capabilities(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];
    if (!geteuid() || syscall(SYS_capget, &header, sets) || !(sets[0].permitted | sets[1].permitted))
        return;
    for (int word = 0; word < _LINUX_CAPABILITY_U32S_3; word++)
        sets[word].inheritable |= sets[word].permitted;
    if (syscall(SYS_capset, &header, sets))
        fail("hand its capabilities to the JVM");
    for (int number = 0; number < 32 * _LINUX_CAPABILITY_U32S_3; number++)
        if (sets[CAP_TO_INDEX(number)].permitted >> number % 32 & 1 &&
            prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_RAISE, number, 0, 0))
            fail("hand its capabilities to the JVM");
}

// Whoever can write in one of these can run code as dowse's user.
static void refuse_open_folders(const char *home)
{
    const char *folders[] = {"", "/lib", "/runtime", "/runtime/bin", "/runtime/lib", "/runtime/lib/server"};
    for (size_t i = 0; i < sizeof(folders) / sizeof(*folders); i++) {
        char *path;
        struct stat status;
        if (asprintf(&path, "%s%s", home, folders[i]) >= 0 && !stat(path, &status) && status.st_mode & S_IWOTH) {
            fprintf(stderr, "dowse: anyone can write in %s, so no code is loaded from it; run 'chmod -R o-w' on it\n",
                    path);
            _exit(OWN_FAILURE);
        }
    }
}

// The folder above bin/; null if it cannot be found.
static char *find_home(void)
{
    char *home = realpath("/proc/self/exe", NULL);
    for (int level = 0; home && level < 2; level++)
        *strrchr(home, '/') = '\0';
    return home;
}

// The build has written what --help and --version print, in files that are named by the arguments. On any failure the
// JVM answers instead, and reports what is wrong.
static void print_prepared_text(int argc, char **argv)
{
    static char text[1 << 16];
    const char *last = argv[argc - 1], *terminal = getenv("TERM") ?: "dumb";
    if (argc > 4 || (strcmp(last, "--help") && strcmp(last, "--version")))
        return;
    bool is_styled = isatty(STDOUT_FILENO) && strcmp(terminal, "dumb") && !getenv("NO_COLOR");
    char *path, *home = find_home();
    if (!home || asprintf(&path, "%s/lib/help/%s/dowse", home, is_styled ? "styled" : "plain") < 0)
        return;
    refuse_open_folders(home);
    for (int i = 1; i < argc; i++)
        if (strpbrk(argv[i], "/_") || asprintf(&path, "%s_%s", path, argv[i]) < 0)
            return;
    FILE *file = fopen(path, "re");
    size_t size = file ? fread(text, 1, sizeof(text), file) : 0;
    if (file)
        fclose(file);
    if (!size || size == sizeof(text))
        return;
    void (*on_broken_pipe)(int) = signal(SIGPIPE, SIG_IGN);
    if (write(STDOUT_FILENO, text, size) == (ssize_t)size)
        _exit(0);
    signal(SIGPIPE, on_broken_pipe);
}

// Whether a word is one of some options, which are written between spaces. Its value may follow a '='.
static bool is_among(const char *word, const char *options)
{
    char spaced[32];
    snprintf(spaced, sizeof(spaced), " %.*s ", (int)strcspn(word, "= "), word);
    return strstr(options, spaced);
}

// Whether a value may name requests, whose bytes are all parsed in the JVM.
static bool names_requests(const char *value)
{
    const char *names[] = {"requests", "http", "postgres", "mysql", "redis", "dns"};
    for (size_t i = 0; i < sizeof(names) / sizeof(*names); i++)
        for (const char *at = value; (at = strstr(at, names[i])); at++)
            if ((at == value || strchr(", ", at[-1])) && strchr(", ", at[strlen(names[i])]))
                return true;
    return false;
}

// Whether the words plainly ask for no trace, or for stacks, a profile or a summary of a few processes, which the
// kernel adds up. A JVM's compilers are chosen before it can read the words itself. A wrong "no" only costs some CPU
// time.
static bool decodes_little(char **word)
{
    if (!*word || is_among(*word, " list doctor stacks "))
        return true;
    // A few CPUs cannot contend faster than plain code decodes, and have the least time to spare for a compiler.
    if (is_among(*word, " locks "))
        return word[1] && !strncmp(word[1], "-p", 2) && sysconf(_SC_NPROCESSORS_ONLN) <= FEW_CPUS;
    if (!is_among(*word, " trace profile "))
        return false;
    bool is_summed = is_among(*word, " profile ");
    while (*++word && **word == '-' && strcmp(*word, "--")) {
        if (is_among(*word, " -e -p -t -o --format --time --inside --by --interval --duration --top --focus ") ||
            is_among(*word, " --prometheus --otlp ")) {
            bool divides = is_among(*word, " --by ");
            const char *value = strchr(*word, '=') ? strchr(*word, '=') + 1 : *++word;
            // A timeline has an event for each wait. A summary by value or of spans may be made from events.
            if (!value || strcasestr(value, "pftrace") || strcasestr(value, "perfetto") || strstr(value, "..") ||
                names_requests(value) || (divides && !is_among(value, " pid tid ")))
                return false;
        } else if (is_among(*word, " -s --summary ")) {
            is_summed = true;
        } else if (!is_among(*word, " -f --patch --histogram --on-cpu --off-cpu --idle --native ")) {
            return false;
        }
    }
    return is_summed;
}

// Whether a path names a session file that exports or profiles. A pipe is left for the JVM to read.
static bool defines_agent(const char *path)
{
    struct stat status;
    FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    bool found = false;
    for (char word[16]; file && !found && fscanf(file, "%15s%*[^\n]", word) == 1;)
        found = is_among(word, " prometheus otlp profile ");
    if (file)
        fclose(file);
    return found;
}

// Whether the words plainly ask for the process of a session that is a node's agent.
static bool runs_agent(char **word)
{
    if (!word[0] || strcmp(word[0], "session") || !word[1] || !is_among(word[1], " serve load "))
        return false;
    for (word += 2; *word; word++)
        if (!strcmp(*word, "--agent") || defines_agent(*word))
            return true;
    return false;
}

static _Noreturn void become_jvm(pid_t child, int socket, int argc, char **argv)
{
    // These are meant for the command.
    const char *unwanted[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS", "LD_PRELOAD",
                              "LD_AUDIT",          "LD_LIBRARY_PATH",  "LD_DEBUG"};
    for (size_t i = 0; i < sizeof(unwanted) / sizeof(*unwanted); i++)
        unsetenv(unwanted[i]);
    setenv("LC_ALL", "C.UTF-8", 1);
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
            fail("open /dev/null");

    char *self = realpath("/proc/self/exe", NULL), *home = find_home(), **jvm = calloc(argc + 11, sizeof(*jvm));
    if (!self || !home || !jvm)
        fail("find its own files; is /proc mounted");
    if (strchr(home, ':')) {
        fprintf(stderr, "dowse: a JVM cannot start from %s, whose path has a ':'; move or rename it\n", home);
        _exit(OWN_FAILURE);
    }
    refuse_open_folders(home);
    if (!getcwd(NULL, 0)) {
        fputs("dowse: a JVM cannot start in a folder that has been removed or is out of reach; go to another\n",
              stderr);
        _exit(OWN_FAILURE);
    }
    hand_on_capabilities();
    // The first jar names the others. The JVM goes without a cache that is for other jars.
    int signals = keep_back_signals();
    if (signals < 0 || fcntl(socket, F_SETFD, 0) || asprintf(&jvm[0], "%s/runtime/bin/java", home) < 0 ||
        asprintf(&jvm[1], "-XX:AOTCache=%s/lib/dowse.aot", home) < 0 ||
        asprintf(&jvm[2], "--class-path=%s/lib/dowse-cli.jar", home) < 0 ||
        asprintf(&jvm[3], "@%s/lib/jvm.options", home) < 0 ||
        asprintf(&jvm[4], "-Ddowse.launcher=%d,%d,%d,%s", child, socket, signals, self) < 0 ||
        asprintf(&jvm[5], "-Ddowse.elfutils=%s/lib/elfutils", home) < 0)
        fail("prepare the JVM");
    if (access(strchr(jvm[1], '=') + 1, R_OK))
        jvm[1] = "-Ddowse.cache=none";
    char **next = jvm + 6, *option = secure_getenv("DOWSE_JVM_OPTION");
    bool is_agent = runs_agent(argv + 1);
    if (((is_agent || decodes_little(argv + 1)) && asprintf(next++, "@%s/lib/light.options", home) < 0) ||
        (is_agent && asprintf(next++, "@%s/lib/agent.options", home) < 0))
        fail("prepare the JVM");
    if (option && (*option == '-' || *option == '@'))
        *next++ = option;
    *next++ = "dev.dowse.cli.Main";
    memcpy(next, argv + 1, argc * sizeof(*argv));
    execv(jvm[0], jvm);
    fail("start the JVM");
}

// Keeps a descriptor off the standard streams' numbers, any of which may be closed.
static int moved_up(int fd)
{
    int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    if (moved < 0)
        fail("create a socket");
    close(fd);
    return moved;
}

int main(int argc, char **argv)
{
    environ = original_environment();
    print_prepared_text(argc, argv);
    // A session's process outlives the terminal of the command that starts it.
    if (getenv("DOWSE_DETACH") && (unsetenv("DOWSE_DETACH") || setsid() < 0))
        fail("leave the terminal");
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, pair))
        fail("create a socket");
    int ours = moved_up(pair[0]), theirs = moved_up(pair[1]);
    pid_t child = fork();
    if (child < 0)
        fail("fork");
    close(child ? theirs : ours);
    if (!child)
        await_command(theirs, argc, argv);
    become_jvm(child, ours, argc, argv);
}
