"""Run by test_slurm.py beside a real Slurm: cancels the only job in the middle of the work."""

import json
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

from tests.disturbed import analyse, entries, wait_until


def jobs():
    listing = ["squeue", "--noheader", "--format=%i", "--states=PENDING,RUNNING"]
    return subprocess.run(listing, check=True, capture_output=True, text=True).stdout.split()


def cancel():
    wait_until(lambda: entries("pairs-permuted"))
    cancelled = jobs()
    subprocess.run(["scancel", *cancelled], check=True)
    return {"cancelled": cancelled, "done_by_then": len(entries("pairs-permuted"))}


on_interrupt = signal.getsignal(signal.SIGINT)
with ThreadPoolExecutor(1) as pool:
    cancelling = pool.submit(cancel)
    analyse("pairs", cluster="slurm.yaml", workers=1, permutations=200).write("out")
assert signal.getsignal(signal.SIGINT) is on_interrupt
print(json.dumps(cancelling.result() | {"left": jobs()}))
