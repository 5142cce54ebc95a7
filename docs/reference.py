"""A MkDocs hook that writes the reference pages from the registries."""

from mkdocs.structure.files import File

import netgames as ng
from netgames.experiments import reference
from netgames.experiments.table import Table
from netgames.registry import ENVS, LEARNERS, TRAINERS


def _seats(name):
    rules = ng.make(name).rules
    rows = [
        [
            f"{len(x.seats)} × {x.name}",
            str(x.action_space),
            str(x.observation_space.shape),
            "{:.3g} to {:.3g}".format(*x.reward_range),
        ]
        for x in rules.roles
    ]
    note = f"Offers: {rules.offers}. Reports: {', '.join(rules.reports) or 'none'}."
    return Table("", ["seats by default", "actions", "observation", "nominal rewards"], rows, note)


def _page(title, registry):
    parts = [f"# {title}"]
    for name, cls in sorted(registry.items()):
        parts += [f"## {name}", reference.description(cls)]
        if registry is ENVS:
            parts.append(_seats(name).markdown())
        parts.append(reference.parameters_table(cls).markdown().replace("\\`", "`"))
    return "\n\n".join(parts)


def on_files(files, config):
    pages = {"environments": ENVS, "learners": LEARNERS, "deep-learners": TRAINERS}
    for stem, registry in pages.items():
        content = _page(stem.replace("-", " ").capitalize(), registry)
        files.append(File.generated(config, f"reference/{stem}.md", content=content))
    return files
