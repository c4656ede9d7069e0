pub fn recount(count: u32) -> u32 {
    count + 1
}
