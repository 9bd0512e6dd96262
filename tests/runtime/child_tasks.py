"""Work for a child process."""

import os


def chatty(n):
    os.write(1, b"noise\n")
    return list(range(n))


def failing(status):
    os.write(2, b"out of luck\n")
    os._exit(status)


def stuck(path):
    with open(path, "w") as file:
        print(os.getpid(), file=file)
    sum(range(10**14))  # holds the GIL, as a solver does
