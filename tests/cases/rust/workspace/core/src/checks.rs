fn sample() -> u32 {
    2 + 2
}
