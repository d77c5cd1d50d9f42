"""Isaac Lab's train script, with rltask's tasks: python scripts/train.py --task RLTask-PushCube-v1"""

from rltask.runs.isaaclab_scripts import run

if __name__ == "__main__":
    raise SystemExit(run("train"))
