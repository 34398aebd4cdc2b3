# Delivery times from a Redis or Valkey stream. Set REDIS_URL, then run make_data.py.
# Each training run adds what is new to the local spool, and learns from all of it.
name: deliveries
sources:
  deliveries: {url: "${REDIS_URL}", stream: deliveries}
target: {column: minutes}
