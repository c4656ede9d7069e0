#include <stddef.h>
int printf(const char *, ...);

#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define SHOW(value) printf("%s = %d\n", #value, value)
#define GETTER(name) static int get_##name(const box *from) { return from->name; }
#define EXPORT(type) __attribute__((unused)) static type

typedef struct { int width, height; } box, *box_pointer;
typedef unsigned long count_t;
typedef count_t total_t;
typedef int (*callback)(void);
typedef enum { RED, GREEN = 4 } colour;

static int calls;
static const int rates[] = {5, 10};

GETTER(width)

static int next(void) { return ++calls; }
static void nothing(int unused) { (void)unused; }
static const char *name(void) { return "box"; }

EXPORT(total_t) once_each(int limit)
{
    int small = next() < limit;
    small += LARGER(next() + 1, limit);
    return small;
}

static int promoted(unsigned char byte, double real, int *pointer)
{
    int flipped = !byte;
    printf("%d ", !real);
    if (!pointer)
        flipped -= 2;
    return flipped + (total_t) - byte;
}

static long pointers(const char *start, const char *end)
{
    long length = end - start;
    return length + *(start + 1);
}

static int constants(int which)
{
    static int start = 7;
    char buffer[2 * 4];
    switch (which) {
    case 3:
        return sizeof buffer;
    }
    SHOW(which - start);
    return rates[which > 0];
}

static int grouping(int a, int b, int c)
{
    return a && b && c;
}

static box square(int side)
{
    box result;
#ifdef ABSENT
    side *= 2;
#endif
#define SIDE side
    result.width = result.height = SIDE;
    return result;
}

static int after(int side) { return SIDE; }
static box_pointer same(box *given) { return given; }
static callback chosen(void) { return next; }
static colour shade(int dark) { return dark ? GREEN : RED; }
static char initial(void) { return *name(); }

static int
old_style(a, b)
    int a, b;
{
    return ({ int sum = a-+b; sum; });
}

int main(void)
{
    box made = square(3);
    const char *text = "a long text";
    int i;
    nothing(0);
    for (i = 0; i < 8; i++) {
        printf("%lu ", once_each(i));
        printf("%d ", promoted(i * 30, i / 2.0, i % 2 ? &i : NULL));
        printf("%d %d %d\n", constants(i), grouping(i & 1, i & 2, i & 4), calls);
    }
    printf("%ld %d %d %d\n", pointers(text + 2, text + 5), get_width(&made), after(2), same(&made) == &made);
    printf("%d %d %d %d\n", chosen() == next, shade(1), initial(), old_style(5, 2));
    return 0;
}
