"""Isaac Lab's play script, with rltask's tasks: python scripts/play.py --task RLTask-PushCube-v1"""

from rltask.runs.isaaclab_scripts import run

if __name__ == "__main__":
    raise SystemExit(run("play"))
