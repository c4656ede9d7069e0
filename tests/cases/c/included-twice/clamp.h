static NUMBER CLAMP(NUMBER value)
{
    return value > 9 ? 9 : value;
}
