#define SCALER(name, factor) static long name(long value) { return value * factor; }

SCALER(to_feet, 3)
SCALER(to_inches, 36)
