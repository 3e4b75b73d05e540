"""Users who pan and zoom as maps do.

    locust -f loadtest/locustfile.py --headless --users 500 --spawn-rate 25

Without --host it starts the built server on loopback with the sample data. A run ends after
--run-time, or else a minute, and exits 1 if a request failed or the tiles were slow.
"""

import atexit
import json
import math
import os
import random
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import quote
from urllib.request import Request, urlopen

import gevent
from gevent.pool import Group
from locust import FastHttpUser, between, constant, events, task

ROOT = Path(__file__).resolve().parent.parent
COLUMNS, ROWS = 3, 2
MOVES = 12
MAX_ZOOM = 16
DEFAULT_SECONDS = 60
TILE_P95_MS = 250

AUTHORIZATION = {"Authorization": f"Bearer {os.environ['TOKEN']}"} if "TOKEN" in os.environ else {}
sources = []


@events.init.add_listener
def start_server(environment, **_):
    if environment.host:
        return
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    command = ["node", "dist/server/cli/main.js", "serve", "data", "--port", str(port)]
    server = subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL)
    atexit.register(server.terminate)
    environment.host = f"http://127.0.0.1:{port}"
    for _ in range(300):
        try:
            urlopen(f"{environment.host}/_/ready").close()
            return
        except OSError:
            time.sleep(0.1)
    raise RuntimeError("The server never became ready. Has `npm run build` been run?")


@events.test_start.add_listener
def find_sources(environment, **_):
    def get(path):
        with urlopen(Request(f"{environment.host}/{path}", headers=AUTHORIZATION)) as response:
            return json.load(response)

    names = os.environ["SOURCES"].split(",") if "SOURCES" in os.environ else get("catalog")["tiles"]
    sources.clear()
    for name in map(quote, names):
        source = get(name)
        west, south, east, north = source["bounds"]
        try:
            features = get(f"{name}/features?limit=200")["features"]
        except OSError:  # An archive has tiles, but no features.
            features = []
        places = [first_position(feature["geometry"]) for feature in features]
        source["places"] = [*filter(None, places), [(west + east) / 2, (south + north) / 2]]
        source["maxzoom"] = max(source["minzoom"], min(source["maxzoom"], MAX_ZOOM))
        sources.append(source)
    if not environment.parsed_options.run_time:
        gevent.spawn_later(DEFAULT_SECONDS, environment.runner.quit)


@events.quitting.add_listener
def check_thresholds(environment, **_):
    tiles = environment.stats.get("tile", "GET")
    slow = not tiles.num_requests or tiles.get_response_time_percentile(0.95) > TILE_P95_MS
    if slow or environment.stats.total.num_failures:
        environment.process_exit_code = 1


def first_position(geometry):
    position = (geometry or {}).get("coordinates")
    while position and isinstance(position[0], list):
        position = position[0]
    return position


class MapUser(FastHttpUser):
    wait_time = between(0.5, 2)
    concurrency = COLUMNS * ROWS
    default_headers = {"Accept-Encoding": "gzip", **AUTHORIZATION}
    moves_left = 0

    @task
    def look(self):
        if self.moves_left:
            self.move()
        else:
            self.open_map()
        self.moves_left -= 1
        requests = Group()
        for url in self.viewport() - self.seen:
            self.seen.add(url)
            requests.spawn(self.client.get, url, name="tile")
        requests.join()

    def open_map(self):
        self.source = source = random.choice(sources)
        longitude, latitude = random.choice(source["places"])[:2]
        # The centre, from 0 to 1 across the world.
        self.x = longitude / 360 + 0.5
        self.y = 0.5 - math.asinh(math.tan(math.radians(latitude))) / (2 * math.pi)
        self.zoom = random.randint(source["minzoom"], (source["minzoom"] + source["maxzoom"]) // 2)
        self.seen = set()
        self.moves_left = MOVES

    def move(self):
        if random.random() < 0.5:
            self.x += random.uniform(-1.5, 1.5) / 2**self.zoom
            self.y += random.uniform(-1, 1) / 2**self.zoom
        else:
            zoom = self.zoom + (1 if random.random() < 0.7 else -1)
            self.zoom = min(max(zoom, self.source["minzoom"]), self.source["maxzoom"])

    def viewport(self):
        side = 2**self.zoom
        left = round(self.x * side - COLUMNS / 2)
        top = round(self.y * side - ROWS / 2)
        return {
            self.source["tiles"][0].format(z=self.zoom, x=column, y=row)
            for row in range(max(top, 0), min(top + ROWS, side))
            for column in range(max(left, 0), min(left + COLUMNS, side))
        }


class HealthProbe(FastHttpUser):
    fixed_count = 1
    wait_time = constant(0.1)

    @task
    def probe(self):
        self.client.get("/health")
