try:
    from toll._fee import fee
except ImportError:
    from toll.slow import fee
