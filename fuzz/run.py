"""Feed lowdim repetitive texts and damaged files, and print each that crashes it or is slow.

A pattern that backtracks is slow on some short piece repeated many times, so texts are made as a
start, such a piece over and over, and an end. Exits with 1 if it found anything.
"""

import argparse
import multiprocessing
import random
import signal
import sys
import tempfile
import time
import traceback
import warnings
import zipfile
from functools import partial
from pathlib import Path

from fuzz.targets import TARGETS, read_fully, sample_files
from lowdim import InputError

PIECES = [
    *"aZ019 \t\n\r,;|.:-+_/\\\"'()[]{}<>=@%$#*?&!eE\0", "\r\n", "  ", ", ", ": ", "a ", "1 ", " 1",
    "12", "000", "1,", "1.", "\u00a0", "\u00e9", "\u0301", "\u0323", "\u4e2d", "\u0e01", "\u0e48",
    "\uff11", "\u0663", "\u00b2", "\u20ac", "\ufeff", "\U0001f600", "id", "nan", "NA", "jan",
    "Total", "kg", "tel", "%40", "a@b.co", "2024-01-02", "01/02/2024", "10:30", "1e999", "From: ",
    "Subject: ", "Source:", "sep=", "train", '"a":', "null", "<REUTERS ", "</REUTERS>", "<D>",
    "</D>", "&#", 'a="', "<a ", "<style>", "<blockquote>", "</p>", "<!--", "http://", "www.",
    "\n> ", "On 1 ", " wrote:", "Hi ", "Ann ", "Thanks,", "n't", "['a'", "__label__", " 1:2", "1h",
]  # fmt: skip
LENGTHS = 1250, 5000, 20_000
NOTICEABLE = 0.04  # seconds
PATIENCE, SECONDS_A_PROCESS = 5, 60
# Four times the text takes four times as long if the time is linear, and sixteen if quadratic.
TOO_STEEP = 9


class TooSlowError(BaseException):
    pass


def seconds_for(call):
    signal.alarm(PATIENCE)
    start = time.perf_counter()
    try:
        call()
    except InputError:
        pass
    finally:
        signal.alarm(0)
    return time.perf_counter() - start


def try_a_text(rng, folder):
    name = rng.choice(list(TARGETS))
    sizes = rng.randint(0, 3), rng.choice([1, 1, 1, 2, 2, 3, 5]), rng.randint(0, 2)
    start, piece, end = ("".join(rng.choices(PIECES, k=size)) for size in sizes)

    def seconds_at(length):
        text = start + piece * (length // len(piece)) + end
        return seconds_for(partial(TARGETS[name], text, folder))

    def check():
        seconds_at(rng.randint(0, 30))
        length = next((n for n in LENGTHS if seconds_at(n) > NOTICEABLE), None)
        if length is not None:
            allowed = max(1, TOO_STEEP * seconds_at(length))  # the first call may have compiled
            if all(seconds_at(4 * length) > allowed for _ in range(2)):
                raise TooSlowError

    return name, f"{start!r} + {piece!r} * n + {end!r}", check


def damaged(data, rng):
    data, at = bytearray(data), rng.randrange(len(data) or 1)
    length = rng.choice([0, 1, 1, 1, 4, 50, len(data)])
    is_text = rng.random() < 0.5
    data[at : at + length] = (
        rng.choice(PIECES).encode() if is_text else rng.randbytes(min(length, 4))
    )
    return bytes(data)


def try_a_file(rng, folder, samples):
    sample = rng.choice(samples)
    path = folder / f"damaged {rng.getrandbits(32):x} {sample.name}"
    if zipfile.is_zipfile(sample) and rng.random() < 0.7:  # past the checksums, to the parsers
        with zipfile.ZipFile(sample) as old, zipfile.ZipFile(path, "w") as new:
            chosen = rng.choice(old.namelist())
            for name in old.namelist():
                new.writestr(
                    name, damaged(old.read(name), rng) if name == chosen else old.read(name)
                )
    else:
        path.write_bytes(damaged(sample.read_bytes(), rng))

    def check():
        seconds_for(partial(read_fully, path))
        path.unlink()

    return sample.name, str(path), check


def give_up(*_):
    raise TooSlowError


def search(seed, folder, samples, deadline):
    """Adds a line to the file "found" for each failure, and keeps the running trial in "last"."""
    signal.signal(signal.SIGALRM, give_up)
    warnings.simplefilter("ignore")
    rng = random.Random(seed)
    while time.time() < deadline:
        is_text = rng.random() < 0.7
        name, case, check = try_a_text(rng, folder) if is_text else try_a_file(rng, folder, samples)
        (folder / "last").write_text(f"{name}\t{case}")
        try:
            check()
        except KeyboardInterrupt:
            return
        except BaseException as error:  # a panic in a library is no Exception
            ours = [x for x in traceback.extract_tb(error.__traceback__) if "lowdim/" in x.filename]
            place = f"{Path(ours[-1].filename).name}:{ours[-1].lineno}" if ours else name
            report(folder, f"{type(error).__name__} at {place}", f"{name}\t{case}\t{error!s:.90}")


def report(folder, kind, details):
    found = folder / "found"
    if f"{kind}\t" not in found.read_text():
        print(kind, details, sep="\t", flush=True)
        found.write_text(f"{found.read_text()}{kind}\t{details!a}\n")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    folder = Path(tempfile.mkdtemp(prefix="lowdim-fuzz-"))
    (folder / "found").touch()
    samples = list(sample_files(folder))
    for path in samples:  # so that no trial waits for a kernel to compile
        read_fully(path)
    deadline, seeds = time.time() + args.seconds, random.Random(args.seed)
    # Trials run in a process of their own, since a library may end it, or never return.
    while time.time() < deadline:
        arguments = seeds.random(), folder, samples, min(deadline, time.time() + SECONDS_A_PROCESS)
        child = multiprocessing.get_context("spawn").Process(target=search, args=arguments)
        child.start()
        child.join(SECONDS_A_PROCESS + 10 * PATIENCE)
        if child.exitcode != 0:
            last = (folder / "last").read_text()
            fate = "Hang" if child.is_alive() else f"Exit {child.exitcode}"
            report(folder, f"{fate} on {last.split()[0]}", last)
            child.kill()
    count = len((folder / "found").read_text().splitlines())
    print(f"Kinds of failure: {count}. The files are in {folder}.")
    sys.exit(bool(count))


if __name__ == "__main__":
    main()
