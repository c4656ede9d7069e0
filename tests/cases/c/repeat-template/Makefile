libsums.so: sums.c rates.c
	$(CC) -shared -fPIC sums.c rates.c -o $@

sums.c: sums.c.src
	python expand.py $< $@

rates.c: rates.rules
	python expand.py $< $@
