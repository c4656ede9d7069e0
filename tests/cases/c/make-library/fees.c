int rate(int age);

int fee(int age, int days)
{
    char unit[4];
    return rate(age) * days + (int)sizeof unit;
}
