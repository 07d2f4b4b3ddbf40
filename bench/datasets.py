"""The benchmark's data: the same for the same scale, and about as compressible as real data."""

import random
from pathlib import Path

TABLES = ("t0", "t1", "t2", "t3")
ROWS_PER_TABLE = 340_000
CHANGED_ROWS = 100
SMALL_TABLES = 2000
FILES = 50_000
FILES_PER_FOLDER = 100
CHANGED_FILES = 10


def _phrases(rng: random.Random, count: int, words_each: int) -> list[str]:
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(2, 9)))
             for _ in range(2000)]
    return [" ".join(rng.choices(words, k=words_each)) for _ in range(count)]


class Rows:
    """Four tables. They draw on one pool of values, each in an order of its own, so that no two
    pages are equal."""

    def __init__(self, scale: float) -> None:
        self.count = max(int(ROWS_PER_TABLE * scale), CHANGED_ROWS)
        self._rng = random.Random(1)

    def write_tables(self) -> None:
        """Writes TABLE.tsv for each table."""
        rng = self._rng
        notes = _phrases(rng, min(self.count, 100_000), 20)
        pool = [f"\t{rng.randrange(10**6)}\t{rng.random()}\t{rng.randbytes(14).hex()}\t{note}\n"
                for note in rng.choices(notes, k=min(self.count, ROWS_PER_TABLE))]
        for table in TABLES:
            with Path(f"{table}.tsv").open("w") as file:
                for first in range(1, self.count + 1, len(pool)):
                    rng.shuffle(pool)
                    ids = range(first, self.count + 1)
                    file.write("".join([f"{id}{values}" for id, values in zip(ids, pool)]))

    @staticmethod
    def create_table(name: str) -> str:
        return (f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, customer INTEGER,"
                " amount DOUBLE PRECISION, code TEXT, note TEXT)")

    def change(self) -> str:
        ids = self._rng.sample(range(1, self.count + 1), CHANGED_ROWS)
        return f"UPDATE t0 SET amount = amount + 1 WHERE id IN ({', '.join(map(str, ids))})"


class Files:
    """A tree of text files, no two of which are equal."""

    def __init__(self, root: Path, scale: float) -> None:
        self.count = max(int(FILES * scale), CHANGED_FILES)
        self._root = root
        self._rng = random.Random(2)

    def _path(self, index: int) -> Path:
        folder = index // FILES_PER_FOLDER
        return self._root / f"package{folder // 25}/module{folder}/file{index}.txt"

    def write(self) -> int:
        """Says how many bytes it wrote."""
        text = "\n".join(_phrases(self._rng, 200_000, 8)).encode()
        total = 0
        for index in range(self.count):
            path = self._path(index)
            if index % FILES_PER_FOLDER == 0:
                path.parent.mkdir(parents=True)
            size = self._rng.randint(500, 9500)
            start = self._rng.randrange(len(text) - size)
            total += path.write_bytes(b"%d\n%s\n" % (index, text[start:start + size]))
        return total

    def change(self) -> None:
        for index in self._rng.sample(range(self.count), CHANGED_FILES):
            with self._path(index).open("a") as file:
                file.write(f"changed {self._rng.random()}\n")
