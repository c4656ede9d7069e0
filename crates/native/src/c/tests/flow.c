int printf(const char *, ...);

#define Py_RETURN_NONE return 0
#define Py_DECREF(count) (--*(count))
#define TWICE(step) do { step; step; } while (0)

static int total, cells[2];

static void note(int value) { total = total * 3 + value; }

static int branches(int value)
{
    if (value > 2) note(1); else note(2);
    TWICE(note(value));
    cells[value % 2] = value ? -value : 7;
    return total-++value;
}

static void labels(int value)
{
    switch (value) {
    case 0:
        note(5);
    case 1: case 2:
        note(6);
        break;
    default:note(7);
    }
    switch (value) { case 3: note(8); }
}

static void loops(int value)
{
    int step = 0;
    while (step < 4) {
        step = -~step;
        if (step == value) continue;
        if (step > value) break;
        note(step);
    }
}

static int checked(int value)
{
    if (branches(value) < 0) { Py_DECREF(&cells[0]); return -1; }
    return 0;
}

int main(void)
{
    int value;
    for (value = 0; value < 5; value++) {
        total = 0;
        labels(value);
        printf("%d ", total);
        loops(value);
        printf("%d ", total);
        total = -value * 9;
        printf("%d ", checked(value));
        printf("%d %d %d\n", total, cells[0], cells[1]);
    }
    return 0;
}
