/* Records that a site ran, in the byte after its state, and gives the state. */
__attribute__((__unused__)) static __inline__ int mutascope_site(unsigned long state)
{
    volatile unsigned char *bytes = mutascope_switch;
    if (!bytes) return 0;
    bytes[state + 1] = 1;
    return bytes[state];
}
