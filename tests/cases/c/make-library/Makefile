CC = gcc

libfees.so: fees.c librates.a
	$(CC) -O2 -Wall -Werror -fPIC -shared fees.c librates.a -o $@

librates.a: rates.o
	ar rcs $@ $^

rates.o: rates.c
	$(CC) -fPIC -MMD -c $<
