"""Walks through the dashboard as a person would, and keeps what the screen shows."""

import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

from harness import Cluster, Lagtop, Stage, Terminal
from harness.binary import ROOT
from harness.past import stage_incident

from .picture import DARK, LIGHT, Backdrop, picture

FOLDER = ROOT / "screenshots"
COLUMNS, ROWS = 132, 38
SETTLE_S = 0.8  # for the chart that follows a change of screen
HINDSIGHT_AFTER_S = 3
FRAME_MS = 1800

# The picture, the keys that lead to it from the one before, and what shows once it is there.
STILLS = [
    ("groups", "", "Figures"),
    ("group", "\r", "Partitions"),
    ("partition", "\r", "Run next"),
    ("record", "r", "The record it waits on"),
    ("top-keys", ":group fraud\rK", "SHARE"),
    ("read-lag", ":group lake\r", "READ LAG"),
    ("events", "a1e", "Timeline"),
    ("topics", "ao", "Who reads"),
    ("clusters", "aC", "In trouble"),
    ("probe", "a:ctx analytics\rp", "SICK"),
]
TOUR = [
    ("", "Figures"),
    ("j", "Start its"),
    ("j", "hot key"),
    ("g\r", "Partitions"),
    ("\r", "Run next"),
    ("r", "The record it waits on"),
    ("n", "Incident note"),
    ("a1e", "Timeline"),
]


def reach(terminal: Terminal, keys: str, landmark: str, backdrop: Backdrop = DARK) -> Image.Image:
    terminal.type(keys)
    terminal.wait_for(landmark)
    time.sleep(SETTLE_S)
    return picture(terminal, backdrop)


def reduced(image: Image.Image) -> Image.Image:
    """With a palette, which makes the file a third of the size."""
    return image.quantize(256, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)


def save(name: str, image: Image.Image) -> None:
    reduced(image).save(FOLDER / f"{name}.png", optimize=True)
    print(f"screenshots/{name}.png")


def shoot_demo(lagtop: Lagtop) -> None:
    terminal = lagtop.terminal("demo", columns=COLUMNS, rows=ROWS)
    for name, keys, landmark in STILLS:
        save(name, reach(terminal, keys, landmark))
    terminal.close()

    terminal = lagtop.terminal("demo", "--theme", "light")
    save("light-80x24", reach(terminal, "", "STALLED", LIGHT))
    terminal.close()

    terminal = lagtop.terminal("demo", columns=120, rows=35)
    first, *rest = (reduced(reach(terminal, keys, landmark)) for keys, landmark in TOUR)
    first.save(FOLDER / "tour.gif", save_all=True, append_images=rest, duration=FRAME_MS, loop=0)
    print("screenshots/tour.gif")
    terminal.close()


def shoot_hindsight(lagtop: Lagtop) -> None:
    with Cluster() as cluster:
        past = stage_incident(Stage(cluster.bootstrap))
        with past.going_on():
            terminal = lagtop.terminal("-b", cluster.bootstrap, "--span", "1h", columns=COLUMNS, rows=ROWS - 3)
            time.sleep(HINDSIGHT_AFTER_S)
            terminal.stop_reading()
            if "stuck for 2" not in terminal.text():
                sys.exit(f"the past was not in after {HINDSIGHT_AFTER_S}s:\n{terminal.text()}")
            save("hindsight", picture(terminal))
            terminal.close()


def main() -> None:
    shoots = {"demo": shoot_demo, "hindsight": shoot_hindsight}
    wanted = sys.argv[1:] or list(shoots)
    if not set(wanted) <= set(shoots):
        sys.exit("usage: scripts/screenshots [demo|hindsight]")
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, Lagtop(Path(home) / "home") as lagtop:
        for name in wanted:
            shoots[name](lagtop)


main()
