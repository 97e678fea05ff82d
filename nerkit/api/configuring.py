"""Configs: what they can name, checking one, and training every combination of its settings."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import nerkit
from nerkit.advice import for_python, in_shell
from nerkit.config import Component
from nerkit.config.assignments import apply_overrides
from nerkit.config.loading import config_name, load_config, name_in_errors, shipped_configs
from nerkit.errors import NerkitError
from nerkit.scratch import scratch_folder


def configs() -> dict[str, Path]:
    """The file of each config that ships with nerkit, by its name."""
    return shipped_configs()


def components() -> dict[str, list[str]]:
    """The names that a config can give each kind of component, as ``nerkit components`` lists them."""
    return {base.kind: base.list_available() for base in sorted_kinds()}


def kinds() -> Iterator[type[Component]]:
    """Lazily, and first those that need no torch, so that asking about a reader is quick."""
    light = ("DatasetReader", "DatasetWriter", "Metric", "PosTagger", "SentenceSplitter", "Tokenizer")
    for export in dict.fromkeys([*light, *dir(nerkit)]):
        found = getattr(nerkit, export)
        if isinstance(found, type) and issubclass(found, Component) and "kind" in vars(found):
            yield found


def sorted_kinds() -> list[type[Component]]:
    return sorted(kinds(), key=lambda base: base.kind.lower())


@for_python
def validate(
    config: str | Path | Mapping[str, Any],
    *,
    variables: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Check a config without downloading or building anything, and return it with every default filled in.

    The arguments are `nerkit.train`'s.
    """
    from nerkit.building.blueprint import check_blueprint
    from nerkit.runs.given import GivenDocuments

    with scratch_folder() as scratch:
        given = GivenDocuments(scratch).take_from([config, variables or {}, overrides or {}])
    config, assigned, replaced = given
    name, loaded = name_in_errors(config), load_config(config, assigned)
    if "source" in loaded:
        return check_blueprint(apply_overrides(loaded, replaced), name)

    # After loading, so that a syntax error need not wait for torch.
    from nerkit.training.experiment import check_experiment
    from nerkit.training.sweeps.grid import variants_of

    checked = []
    for variant, source, own in variants_of(loaded, name):
        experiment = check_experiment(apply_overrides(own, replaced), source)
        checked.append({"name": variant, **experiment} if variant else experiment)
    return {"variants": checked} if "variants" in loaded else checked[0]


@for_python
def sweep(
    configs: str | Path | Sequence[str | Path],
    folder: str | Path | None = None,
    *,
    variables: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
    variable_grid: Mapping[str, Sequence[Any]] | None = None,
    override_grid: Mapping[str, Sequence[Any]] | None = None,
    seeds: Sequence[int] = (),
    folds: int | None = None,
    variants: Sequence[str] = (),
    metrics: Sequence[str] = (),
    device: str | None = None,
) -> list[dict[str, Any]]:
    """Train every combination of settings, and return the list that ``nerkit sweep --json`` prints.

    A run that fails stops no other. It is logged, left out of the means, and listed under its point's
    ``failed``. Call the function again to go on with a sweep that was stopped.

    The list, which is also saved as ``sweep.json``, has an object for each point:

    - ``settings`` has the values that vary, ``runs`` the finished runs' folders, ``failed`` the failures'
      messages, and ``folds`` the number of folds.
    - ``validation`` and ``test`` have the ``mean`` and ``sd`` of ``precision``, ``recall`` and ``f1``,
      and of each figure in ``metrics``, under its whole path. ``count`` is the runs that have the figure,
      which are fewer if a fold has no gold in that slice.
    - ``against_best`` has, for each split, the position of the ``best`` point and the figure that it is best
      ``by``. It has the ``difference`` from that point in the compared ``metric``, the difference's ``low``,
      ``high`` and ``p``, and the ``count`` of what it is paired ``over``.

    Args:
        configs: A path or the name of a shipped config, or a list of them.
        folder: Holds the runs. By default, ``runs/CONFIG_sweep``.
        variables: The variables that every run has, as in `nerkit.train`, such as ``{"train": documents}``.
        overrides: The values that every run replaces, by dotted key.
        variable_grid: The values to try for each variable that varies.
        override_grid: The same by dotted key, such as ``{"trainer.epochs": [5, 10]}``.
        seeds: The seeds to run each point with. Their scores are averaged.
        folds: Cross-validate by document, and score this many held-out folds.
        variants: Run only these of a config's named variants.
        metrics: More figures to give, each by its dotted path in the scores, such as ``by_length.7-12``.
            If the first is a single figure, the points are compared on it instead of F1. A metric of your own
            that takes arguments, or reports under another key than its name, must be in the config.
        device: Where to train.
    """
    names = [str(configs)] if isinstance(configs, str | Path) else list(map(str, configs))
    axes = [_axes(variables or {}, variable_grid or {}), _axes(overrides or {}, override_grid or {})]
    if any("seed" in axis for axis in axes):
        raise NerkitError("Give a sweep's seeds with --seed, so that their scores are averaged.")
    if os.environ.get("WORLD_SIZE", "1") != "1":
        raise NerkitError("A sweep runs in one process. Start it without a launcher.")

    from nerkit.runs.given import GivenDocuments
    from nerkit.training.sweeps.grid import grid
    from nerkit.training.sweeps.running import run_sweep

    place = Path(folder or Path("runs", f"{config_name(names[0])}_sweep")).expanduser()
    with scratch_folder() as scratch:
        given = GivenDocuments(scratch)
        variable_axes, override_axes = given.take_from(axes)
        cells = grid(names, variable_axes, override_axes, variants, folds)
        return run_sweep(cells, seeds, place, device, in_shell(nerkit.evaluate), metrics, given)


def _axes(fixed: Mapping[str, Any], varied: Mapping[str, Sequence[Any]]) -> dict[str, Sequence[Any]]:
    """The values of each setting. A fixed setting has one."""
    for name, values in varied.items():
        if name in fixed:
            raise NerkitError(f"'{name}' is both fixed and in a grid. Leave out one of them.")
        if not isinstance(values, list | tuple) or not values:
            raise NerkitError(f"A grid takes a list of the values to try, and '{name}' has no such list.")
    return {name: [value] for name, value in fixed.items()} | dict(varied)
