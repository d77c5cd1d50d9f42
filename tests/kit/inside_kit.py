"""Starts the Kit kernel with the extension, uses it, and writes what it saw as JSON. The arguments are Kit's."""

import json
import sys
from pathlib import Path

from omni.kit_app import KitApp

app = KitApp()
app.startup(sys.argv[1:])
manager, seen = app.extension_manager, {}


def running_controller():
    return sys.modules["rltask.view.kit.extension"].controller


def frames(count):
    for _ in range(count):
        app.update()


seen["enabled"] = manager.is_extension_enabled("rltask")
seen["package"] = {
    key: manager.get_extension_dict(manager.get_enabled_extension_id("rltask"))[f"package/{key}"]
    for key in ("title", "version")
}
controller = running_controller()
seen["tasks"] = controller.session.tasks()
seen["imported"] = sorted({"torch", "isaaclab", "pxr"} & set(sys.modules))

controller.step()
frames(3)
seen["step"] = controller.message
controller.load("RLTask-PushCube-v1")
frames(4)
seen["load"] = controller.message

controller.train("NoSuchTask-v0")
frames(3)
while controller.session.training.is_running:
    frames(1)
seen["training"] = controller.session.training.status

del controller
module = sys.modules["rltask.view.kit.extension"]
manager.set_extension_enabled_immediate("rltask", False)
frames(2)
seen["stopped"] = module.controller is None
manager.set_extension_enabled_immediate("rltask", True)
frames(2)
seen["tasks again"] = running_controller().session.tasks()

Path("seen.json").write_text(json.dumps(seen))
sys.exit(app.shutdown())
