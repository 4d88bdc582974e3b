"""Starts Apache Kafka on loopback, with real producers and consumers and a few faults. Ctrl-C ends it."""

import argparse
import signal
import sys
import time

from harness import VERSIONS, Cluster

from . import SCENARIOS, Playground

# Long enough for a monitor to learn what normal looks like.
CALM_S = 60


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/playground", description=__doc__)
    parser.add_argument("--kafka", choices=VERSIONS, default=VERSIONS[0], help="the release to run")
    arguments = parser.parse_args()

    def leave(_number: int, _frame: object) -> None:
        for ending in endings:
            signal.signal(ending, signal.SIG_IGN)
        sys.exit(0)

    endings = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    for ending in endings:
        signal.signal(ending, leave)

    print(f"Starting Kafka {arguments.kafka} and its clients...\n", flush=True)
    # Should it be forgotten, it does not fill the disk.
    bounded = {"log.retention.bytes": str(64 << 20), "log.segment.bytes": str(16 << 20)}
    with Cluster(version=arguments.kafka, settings=bounded) as kafka, Playground(kafka.bootstrap) as ground:
        for group, scenario in SCENARIOS.items():
            print(f"  {group:<17}{scenario.story}")
        print(f"\nIn another terminal:\n\n  scripts/run -b {kafka.bootstrap}\n")
        print(
            f"billing breaks now, and the others in {CALM_S}s. Ctrl-C stops and removes it all.", flush=True
        )
        ground.break_things("billing")
        time.sleep(CALM_S)
        ground.break_things()
        print("All the faults are under way. Each takes up to a minute to earn its verdict.", flush=True)
        kafka.processes[1].wait()
        sys.exit(f"Kafka has stopped:\n{kafka.log(1)[-2000:]}")


main()
