/* Valid as C89 and as C++98, before or after the preprocessor. The C library's functions are declared
   under names of our own, so that they can't clash with the project's headers. */
extern char *mutascope_getenv(const char *) __asm__("@getenv");
extern int mutascope_open(const char *, int, ...) __asm__("@open");
extern int mutascope_close(int) __asm__("@close");
extern long mutascope_lseek(int, long, int) __asm__("@lseek");
extern void *mutascope_mmap(void *, unsigned long, int, int, int, long) __asm__("@mmap");
extern int mutascope_dladdr(const void *, const char **) __asm__("@dladdr") __attribute__((__weak__));

__attribute__((__weak__, __visibility__("hidden"))) unsigned char *mutascope_switch = 0;

/* For a process that was started with an empty environment. */
static int mutascope_open_above_library(void)
{
    static const char name[] = "SWITCH_FILE";
    const char *library[4];
    char path[4096];
    unsigned long end;
    int file = -1;
    if (!mutascope_dladdr || !mutascope_dladdr(name, library)) return -1;
    end = __builtin_strlen(library[0]);
    if (end + sizeof name > sizeof path) return -1;
    __builtin_memcpy(path, library[0], end);
    for (; end > 0 && file < 0; end--) {
        if (path[end - 1] != '/') continue;
        __builtin_memcpy(path + end, name, sizeof name);
        file = mutascope_open(path, 2 /* O_RDWR */);
    }
    return file;
}

/* The priority puts this before the project's own constructors and static initialisers. */
__attribute__((__constructor__(101))) static void mutascope_map_switch(void)
{
    const char *path;
    void *mapped;
    int file;
    if (mutascope_switch) return;
    path = mutascope_getenv("SWITCH_VARIABLE");
    file = path ? mutascope_open(path, 2 /* O_RDWR */) : mutascope_open_above_library();
    if (file < 0) return;
    mapped = mutascope_mmap(0, (unsigned long)mutascope_lseek(file, 0, 2 /* SEEK_END */),
                            3 /* PROT_READ | PROT_WRITE */, 1 /* MAP_SHARED */, file, 0);
    mutascope_close(file);
    if (mapped != (void *)-1) mutascope_switch = (unsigned char *)mapped;
}
