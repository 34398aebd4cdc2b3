"""Adds 200 simulated deliveries to the Redis stream at REDIS_URL, each time it is run."""

import os

import numpy as np
import redis

random = np.random.default_rng()
server = redis.Redis.from_url(os.environ["REDIS_URL"])
for _ in range(200):
    km, vehicle = round(random.uniform(1, 12), 1), str(random.choice(["bike", "van"]))
    minutes = round(8 + km * (3.5 if vehicle == "bike" else 2) + random.normal(0, 2), 1)
    server.xadd("deliveries", {"km": km, "vehicle": vehicle, "minutes": minutes})
