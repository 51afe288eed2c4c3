"""Hosts on one machine: network namespaces on a bridge, each with a temporary folder of its own.

Only for a process that has network, mount and process namespaces to itself. No route leads out
of them, and all that is made here ends with that process.
"""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

_NETWORK = "192.0.2"  # reserved for examples


def ip(words):
    subprocess.run(["ip", *words.split()], check=True)


def become_first_host(scratch):
    """Make the bridge, and give this process its address and its temporary folder."""
    for folder in ("/run", scratch):  # `ip netns` keeps its names in /run
        subprocess.run(["mount", "-t", "tmpfs", "private", folder], check=True)
    ip("link set lo up")
    ip("link add switch address 02:00:00:00:00:01 type bridge")  # or it changes with its ports
    ip(f"address add {_NETWORK}.1/24 dev switch")
    ip("link set switch up")
    os.chdir(scratch)


@dataclass(frozen=True)
class Host:
    name: str
    address: str

    @classmethod
    def make(cls, name, number):
        host = cls(name, f"{_NETWORK}.{number}")
        ip(f"netns add {name}")
        ip(f"link add name {name} type veth peer name eth0 netns {name}")
        ip(f"link set dev {name} master switch up")
        ip(f"-n {name} address add {host.address}/24 dev eth0")
        ip(f"-n {name} link set lo up")
        ip(f"-n {name} link set eth0 up")
        return host

    def python(self, *arguments, **keywords):
        """Start Python there, in a folder with the name of our own but none of its files."""
        private = 'mount -t tmpfs private "$0" && cd "$0" && exec "$@"'
        inside = ["ip", "netns", "exec", self.name, "sh", "-c", private, Path.cwd()]
        return subprocess.Popen([*inside, sys.executable, *arguments], **keywords)


def cut_off_in_permutations():
    """Run on a worker: its link goes down, without a word to anyone, at its first permutations."""
    from ooc_diffcorr.engine.cache import Cache

    save = Cache.save

    def save_after_the_cut(cache, kind, key, arrays):
        if "permuted" in kind:
            ip("link set eth0 down")
        save(cache, kind, key, arrays)

    Cache.save = save_after_the_cut
