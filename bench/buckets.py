"""The benchmark on the MinIO that scripts/with-servers has started."""

import os
import random
import re
import time
import urllib.request
from collections import Counter
from pathlib import Path

from measuring import Peer, Row, expect, say, shell, start_afresh

OBJECTS = 5000
CHANGED_OBJECTS = 10
LARGE_BYTES = 1_000_000_000
MAX_PEAK_BYTES = 150_000_000
LISTINGS = {"ListObjectsV2", "ListObjectsV2M"}  # The second is MinIO's listing with tags.
SYNC = "rclone sync --fast-list --checksum --transfers 8 --checkers 8"


def endpoint() -> str:
    return f"http://127.0.0.1:{os.environ['AGENTS_TEST_S3_PORT']}"


def requests_served() -> Counter[str]:
    """MinIO's own count, by the name of the operation."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"{endpoint()}/minio/metrics/v3/api/requests") as reply:
        found = re.findall(r'^minio_api_requests_total\{name="(\w+)".* (\S+)$',
                           reply.read().decode(), re.MULTILINE)
    return Counter({name: int(float(count)) for name, count in found})


def change_objects(count: int, rng: random.Random) -> None:
    shell("rm -rf changed; mkdir changed")
    for number in rng.sample(range(count), min(count, CHANGED_OBJECTS)):
        Path(f"changed/{number}").write_bytes(rng.randbytes(4096))
    shell("rclone copy --no-traverse changed :s3:bench/many")


def measure_many(runs: int, count: int) -> list[Row]:
    rng = random.Random(6)
    Path("objects").mkdir()
    for number in range(count):
        Path(f"objects/{number}").write_bytes(rng.randbytes(4096))
    shell(f"{SYNC} --s3-no-head objects :s3:bench/many")
    first = Row(f"S3, first checkpoint of {count:,} objects", [Peer("rclone sync")])
    repeat = Row("S3, repeat checkpoint", [Peer("rclone sync")])
    rollback = Row(f"S3, rollback of {CHANGED_OBJECTS} objects", [Peer("rclone sync")])
    start_afresh(f"cloud.s3 s3 --endpoint {endpoint()} --bucket bench --prefix many")
    first.run_ours("agents checkpoint s3")
    first.run_peer(f"{SYNC} :s3:bench/many peer")
    for _ in range(runs):
        before = requests_served()
        checkpoint = repeat.run_ours("agents checkpoint s3")
        requests = dict(requests_served() - before)
        expect(set(requests) - LISTINGS, set(), "a repeat checkpoint's requests besides listings")
        repeat.run_peer(f"{SYNC} :s3:bench/many peer")

        change_objects(count, rng)
        rollback.run_ours(f"agents rollback {checkpoint}")
        shell("rclone check --fast-list objects :s3:bench/many")
        change_objects(count, rng)
        rollback.run_peer(f"{SYNC} peer :s3:bench/many")
        shell("agents checkpoint s3")
    say(f"S3: a repeat checkpoint of {count:,} objects made these requests: {requests}")
    return [first, repeat, rollback]


def measure_large(size: int) -> list[Row]:
    shell(f"head -c {size} /dev/urandom >large")
    time.sleep(3)  # A file that has just been written is copied before it is sent.
    start_afresh(f"cloud.s3 s3 --endpoint {endpoint()} --bucket bench --prefix one")
    write = Row(f"S3, write of {size / 1e6:,.0f} MB", [Peer("rclone copyto")])
    read = Row("S3, read of it", [Peer("rclone cat")])
    capture = Row("S3, checkpoint of it", [Peer("rclone copyto")])
    rollback = Row("S3, rollback of it", write.peers)
    write.run_ours("agents resource write s3 large --file large --no-checkpoint")
    write.run_peer("rclone copyto --s3-disable-checksum large :s3:bench/peer")
    read.run_ours("agents resource read s3 large | cmp - large")
    read.run_peer("rclone cat :s3:bench/peer | cmp - large")
    checkpoint = capture.run_ours("agents checkpoint s3")
    capture.run_peer("rclone copyto :s3:bench/peer copy && sync copy")
    shell("rm copy; rclone delete :s3:bench/one")
    rollback.run_ours(f"agents rollback {checkpoint}")
    shell("rclone cat :s3:bench/one/large | cmp - large")
    rows = [write, read, capture, rollback]
    expect([row.work for row in rows if row.peak_bytes >= MAX_PEAK_BYTES], [],
           "steps that took 150 MB of memory")
    return rows


def measure_s3(runs: int, scale: float) -> list[Row]:
    os.environ.update(AWS_ACCESS_KEY_ID="test-key-id", AWS_SECRET_ACCESS_KEY="test/secret+key",
                      RCLONE_CONFIG="/dev/null", RCLONE_S3_PROVIDER="Minio",
                      RCLONE_S3_ENDPOINT=endpoint(), RCLONE_S3_ACCESS_KEY_ID="test-key-id",
                      RCLONE_S3_SECRET_ACCESS_KEY="test/secret+key")
    return measure_many(runs, int(OBJECTS * scale)) + measure_large(int(LARGE_BYTES * scale))
