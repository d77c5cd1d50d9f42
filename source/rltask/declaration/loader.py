"""From a document to a checked task, with every problem reported at once."""

from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from rltask.declaration.components import COMPONENT_KEYS, ComponentMerger
from rltask.declaration.default_terms import add_observations, add_success_reward, leaves_observations_open
from rltask.declaration.deployment import Deployment
from rltask.declaration.documents import Table, locate
from rltask.declaration.fields import VARIANT, Model, explain
from rltask.declaration.migration import keep_stored_physics
from rltask.declaration.overrides import apply_overrides
from rltask.declaration.paths import anchor_paths
from rltask.declaration.program import add_program_action
from rltask.declaration.scene import Scene
from rltask.declaration.scope import Scope, TermLookup
from rltask.declaration.survey import survey
from rltask.errors import DeclarationError, Problem, suggest


def load_deployment(root: Table, terms: TermLookup, overrides: Sequence[str] = ()) -> Deployment:
    for kind in COMPONENT_KEYS:
        if f"{kind}_id" in root:
            message = f"this file is a component. Name it from a task file with `{kind}: {{component: PATH}}`."
            raise DeclarationError([locate(root, [f"{kind}_id"], message)])
    keep_stored_physics(root)
    of_components = [override for override in overrides if override.startswith(tuple(COMPONENT_KEYS))]
    problems = apply_overrides(root, of_components)
    merger = ComponentMerger(root)
    merger.merge()
    # These change what the task is given by default, so they wait until it has that.
    of_defaults = {
        key: [each for each in overrides if each.startswith(f"env.{key}.")] for key in ("rewards", "observations")
    }
    waiting = [*of_components, *of_defaults["rewards"], *of_defaults["observations"]]
    problems += apply_overrides(root, [override for override in overrides if override not in waiting])
    add_success_reward(root)
    is_open = leaves_observations_open(root)
    problems += apply_overrides(root, of_defaults["rewards"] + ([] if is_open else of_defaults["observations"]))
    add_program_action(root)
    for key in Scene.model_fields:
        anchor_paths(root.get(key))

    problems += merger.problems
    if "physics" not in root:
        message = (
            f"exactly one file must set `physics`, and none of {', '.join(merger.files)} does. Add `physics: physx`."
        )
        problems.append(locate(root, ["physics"], message))
        root["physics"] = "physx"
    for key in [key for key in root if key not in Deployment.model_fields]:
        # Other tools skip such keys, and people keep their anchors in them.
        is_for_anchors = str(key).startswith(("x-", "_", "."))
        advice = "Define anchors where they are first used, or under `env.extensions`." if is_for_anchors else None
        advice = advice or suggest(key, [*Deployment.model_fields, *COMPONENT_KEYS])
        problems.append(locate(root, [key], f"unknown key. {advice}"))
        del root[key]
    if is_open:
        # Without the list, which may be empty until the observations are there.
        listed = {key: root["env"].pop(key) for key in ["default_observations"] if key in root["env"]}
        deployment = validate(Deployment, root, problems, survey(root, terms))
        root["env"].update(listed)
        add_observations(root["env"], deployment, terms)
        problems = apply_overrides(root, of_defaults["observations"])
    return validate(Deployment, root, problems, survey(root, terms))


def stored_scene(resolved: dict[str, Any]) -> Scene:
    """The scene of a resolved task file, read without its terms."""
    scope = Scope(None, resolved["physics"], resolved.get("physics_version", 1))  # pyright: ignore[reportArgumentType]
    return Scene.model_validate({key: resolved[key] for key in Scene.model_fields if key in resolved}, context=scope)


def validate[M: Model](model: type[M], root: Table, problems: list[Problem], context: Any = None) -> M:
    """The model of a document, or an error with its problems and those given."""
    try:
        checked = model.model_validate(root, context=context)
    except ValidationError as error:
        for details in error.errors():
            path = [part for part in details["loc"] if part != "[key]" and not str(part).startswith(VARIANT)]
            problems.append(locate(root, path, explain(details, ())))
        raise DeclarationError(problems) from None
    if problems:
        raise DeclarationError(problems)
    return checked
