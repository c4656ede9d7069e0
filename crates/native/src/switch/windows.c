/* As unix.c, for MinGW on 64-bit Windows. Each file maps the switch for itself, since PE has no weak data. */
extern unsigned long mutascope_variable(const void *, unsigned short *, unsigned long) __asm__("GetEnvironmentVariableW");
extern int mutascope_module(unsigned long, const void *, void **) __asm__("GetModuleHandleExW");
extern unsigned long mutascope_module_file(void *, unsigned short *, unsigned long) __asm__("GetModuleFileNameW");
extern void *mutascope_open(const unsigned short *, unsigned long, unsigned long, void *, unsigned long,
                            unsigned long, void *) __asm__("CreateFileW");
extern void *mutascope_mapping(void *, void *, unsigned long, unsigned long, unsigned long, const void *)
    __asm__("CreateFileMappingW");
extern void *mutascope_view(void *, unsigned long, unsigned long, unsigned long, void *) __asm__("MapViewOfFile");
extern int mutascope_close(void *) __asm__("CloseHandle");

static unsigned char *mutascope_switch = 0;

static void *mutascope_open_shared(const unsigned short *path)
{
    return mutascope_open(path, 0xC0000000 /* GENERIC_READ | GENERIC_WRITE */, 7 /* every FILE_SHARE_ */, 0,
                          3 /* OPEN_EXISTING */, 0, 0);
}

/* For a process that was started with an empty environment. */
static void *mutascope_open_above_library(void)
{
    unsigned short path[4096];
    unsigned long end;
    void *library, *file = (void *)-1;
    if (!mutascope_module(6 /* FROM_ADDRESS | UNCHANGED_REFCOUNT */, &mutascope_switch, &library)) return file;
    for (end = mutascope_module_file(library, path, 4000); end > 0 && file == (void *)-1; end--) {
        if (path[end - 1] != '\\') continue;
        __builtin_memcpy(path + end, L"SWITCH_FILE", sizeof L"SWITCH_FILE");
        file = mutascope_open_shared(path);
    }
    return file;
}

/* The priority puts this before the project's own constructors and static initialisers. */
__attribute__((__constructor__(101))) static void mutascope_map_switch(void)
{
    unsigned short path[4096];
    unsigned long length = mutascope_variable(L"SWITCH_VARIABLE", path, 4096);
    void *mapping, *file = length > 0 && length < 4096 ? mutascope_open_shared(path) : mutascope_open_above_library();
    if (file == (void *)-1) return;
    mapping = mutascope_mapping(file, 0, 4 /* PAGE_READWRITE */, 0, 0, 0);
    if (mapping) {
        mutascope_switch = (unsigned char *)mutascope_view(mapping, 2 /* FILE_MAP_WRITE */, 0, 0, 0);
        mutascope_close(mapping);
    }
    mutascope_close(file);
}
