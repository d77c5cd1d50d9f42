"""A table as HTML. Jinja escapes every name."""

from collections import Counter

import jinja2

from rltask.view.table import Table

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("rltask.view.browser", ""), autoescape=True, trim_blocks=True, auto_reload=False
)


def conditions_html(title: str, subtitle: str, table: Table, problem: str) -> str:
    return _TEMPLATES.get_template("conditions.html").render(
        title=title, subtitle=subtitle, table=table, problem=problem
    )


def rewards_html(table: Table, causes: Counter[str]) -> str:
    largest = max((abs(line.episode) for line in table.rewards), default=0.0) or 1.0
    return _TEMPLATES.get_template("rewards.html").render(table=table, causes=causes.most_common(), largest=largest)
