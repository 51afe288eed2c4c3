"""An S3 server that counts requests and bytes, and can be made slow.

    python -m benchmarks.object_store HOST

It prints its address. `/_control?latency=SECONDS` returns the counts so far and starts new ones.
"""

import json
import logging
import os
import sys
import threading
import time
from collections import Counter
from urllib.parse import parse_qs
from urllib.request import ProxyHandler, build_opener


def environment(address):
    """What sends a process's S3 requests to this server, and nowhere else."""
    return {
        "AWS_ENDPOINT_URL": address,
        "AWS_ACCESS_KEY_ID": "dummy",
        "AWS_SECRET_ACCESS_KEY": "dummy",
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "no_proxy": "*",
    }


def take_counts(address, latency=0.0):
    """The counts since the last call. From now on, each request waits `latency` seconds."""
    with build_opener(ProxyHandler({})).open(f"{address}/_control?latency={latency}") as answer:
        return Counter(json.load(answer))


class Metered:
    """Counts `requests`, bytes `up` and `down`, and requests by method and by folder."""

    def __init__(self, application):
        self.application = application
        self.latency, self.counts, self.lock = 0.0, Counter(), threading.Lock()

    def __call__(self, request, respond):
        query = parse_qs(request["QUERY_STRING"])
        if request["PATH_INFO"] == "/_control":
            self.latency = float(query["latency"][0])
            counts, self.counts = self.counts, Counter()
            respond("200 OK", [])
            return [json.dumps(counts).encode()]
        time.sleep(self.latency)
        body = b"".join(self.application(request, respond))
        method = "LIST" if "list-type" in query else request["REQUEST_METHOD"]
        path = query["prefix"][0] if "prefix" in query else request["PATH_INFO"].split("/", 2)[-1]
        folder = "/".join(path.split("/")[:2])
        with self.lock:
            self.counts.update(["requests", method, f"{method} {folder}"])
            self.counts.update(up=int(request.get("CONTENT_LENGTH") or 0), down=len(body))
        return [body]


def make_server(host):
    from moto.server import create_backend_app
    from werkzeug import serving

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = serving.make_server(host, 0, Metered(create_backend_app("s3")), threaded=True)
    return server, f"http://{host}:{server.port}"


if __name__ == "__main__":
    server, address = make_server(sys.argv[1])
    print(address, flush=True)
    server.serve_forever()
