"""Speed and memory beside R, as ratios within one run. Start it with `python -m benchmarks`."""
