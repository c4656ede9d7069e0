libfees.so: fees.c.in
	sed "s/@KIND@/bike/; s/@RATE@/2/" fees.c.in > fees.c
	sed "s/@KIND@/car/; s/@RATE@/9/" fees.c.in >> fees.c
	$(CC) -shared -fPIC fees.c -o $@
