"""A table as HTML. Jinja escapes every name."""

from collections import Counter

import jinja2

from rltask.monitor.table import Table

_TEMPLATE = jinja2.Environment(
    loader=jinja2.PackageLoader("rltask.viewer", ""), autoescape=True, trim_blocks=True, lstrip_blocks=True
).get_template("panel.html")


def panel_html(title: str, subtitle: str, table: Table, causes: Counter[str], problem: str) -> str:
    largest = max((abs(line.episode) for line in table.rewards), default=0.0) or 1.0
    return _TEMPLATE.render(
        title=title, subtitle=subtitle, table=table, causes=causes.most_common(), problem=problem, largest=largest
    )
