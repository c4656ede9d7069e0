/* Loaded into each process of a build, to send a compiler that is called by its path through the wrapper.
   NAMES, SHIMS, WRAPPED and WRAPPER are defined before this text. A call may come between vfork and exec, so
   nothing here allocates. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <spawn.h>
#include <string.h>
#include <unistd.h>

#define COUNT(array) (sizeof array / sizeof *array)

typedef char *const Words[];
typedef int Exec(const char *, Words, Words);
typedef int Spawn(pid_t *, const char *, const posix_spawn_file_actions_t *, const posix_spawnattr_t *, Words, Words);

static const char *const names[] = {NAMES};
static const char *const wrapper[] = {WRAPPER};

static Exec *next_execve, *next_execvpe;
static Spawn *next_spawn, *next_spawnp;

__attribute__((constructor)) static void find_the_next(void)
{
    next_execve = (Exec *)dlsym(RTLD_NEXT, "execve");
    next_execvpe = (Exec *)dlsym(RTLD_NEXT, "execvpe");
    next_spawn = (Spawn *)dlsym(RTLD_NEXT, "posix_spawn");
    next_spawnp = (Spawn *)dlsym(RTLD_NEXT, "posix_spawnp");
}

static size_t length_of(Words words)
{
    size_t length = 0;
    while (words && words[length]) length++;
    return length;
}

/* As `g++`, `g++-12` or `x86_64-linux-gnu-g++-12`. */
static int is_a_compilers_name(const char *name)
{
    const char *end = name + strlen(name), *start = strrchr(name, '-');
    if (start && start[1] && strspn(start + 1, "0123456789.") == strlen(start + 1)) end = start;
    for (start = end; start > name && start[-1] != '-';) start--;
    for (size_t at = 0; at < COUNT(names); at++)
        if (strlen(names[at]) == (size_t)(end - start) && !strncmp(names[at], start, end - start)) return 1;
    return 0;
}

/* A bare name finds a shim by itself. A caller that searches PATH must still see its misses fail. */
static int is_diverted(const char *path, Words variables)
{
    const char *slash = strrchr(path, '/');
    /* Another library's constructor may start a program before ours has run. */
    if (!next_execve) find_the_next();
    if (!slash || !is_a_compilers_name(slash + 1) || !strncmp(path, SHIMS, strlen(SHIMS))) return 0;
    for (size_t at = 0; variables && variables[at]; at++)
        if (!strncmp(variables[at], WRAPPED, strlen(WRAPPED))) return 0;
    return !access(path, X_OK);
}

/* Declares `line`, the wrapper's arguments for a call of `path`. */
#define WRAPPED_LINE(line, path, words)                                 \
    char *line[COUNT(wrapper) + length_of(words) + 2];                  \
    memset(line, 0, sizeof line);                                       \
    memcpy(line, wrapper, sizeof wrapper);                              \
    memcpy(line + COUNT(wrapper), words, length_of(words) * sizeof *line); \
    line[COUNT(wrapper)] = (char *)path

static int exec(Exec **next, const char *path, Words words, Words variables)
{
    if (!is_diverted(path, variables)) return (*next)(path, words, variables);
    WRAPPED_LINE(line, path, words);
    return next_execve(line[0], line, variables);
}

static int spawn(Spawn **next, pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, Words words, Words variables)
{
    if (!is_diverted(path, variables)) return (*next)(child, path, actions, attributes, words, variables);
    WRAPPED_LINE(line, path, words);
    return next_spawn(child, line[0], actions, attributes, line, variables);
}

int execve(const char *path, Words words, Words variables) { return exec(&next_execve, path, words, variables); }
int execv(const char *path, Words words) { return exec(&next_execve, path, words, environ); }
int execvpe(const char *path, Words words, Words variables) { return exec(&next_execvpe, path, words, variables); }
int execvp(const char *path, Words words) { return exec(&next_execvpe, path, words, environ); }

int posix_spawn(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, Words words, Words variables)
{
    return spawn(&next_spawn, child, path, actions, attributes, words, variables);
}

int posix_spawnp(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                 const posix_spawnattr_t *attributes, Words words, Words variables)
{
    return spawn(&next_spawnp, child, path, actions, attributes, words, variables);
}
