def fee(axles):
    return 2 * axles + (axles > 2)
