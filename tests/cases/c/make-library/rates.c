int rate(int age)
{
    return age < 18 ? 2 : 5;
}
