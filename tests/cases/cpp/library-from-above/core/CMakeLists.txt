add_library(rules STATIC rules.cpp)
