import json
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from overrides import override

from nerkit.atomic import write_json
from nerkit.errors import NerkitError, import_extra
from nerkit.text.pos_taggers.base import PosTagger

logger = logging.getLogger(__name__)

_UNUSED = ("parser", "senter", "ner", "lemmatizer")
_COPY = "pipeline"
# These parts of a pipeline's config say how it was trained, with the paths of its data.
_TRAINING_SECTIONS = ("paths", "corpora", "training", "pretraining", "initialize")


@PosTagger.register("spacy")
class SpacyTagger(PosTagger):
    """Tags with a spaCy pipeline, so the training data needs no tags. Needs the ``spacy`` extra.

    An installed pipeline must be there wherever the model is used. A folder is copied into the model.

    Args:
        pipeline: The name of an installed pipeline, or a pipeline's folder.
    """

    further_needs = "spaCy and its pipeline"

    def __init__(self, pipeline: str = "en_core_web_sm", saved: Path | None = None) -> None:
        self._spacy = import_extra("spacy", "spacy")
        trained_with = _read_record(saved) if saved is not None else {}
        copy = saved / _COPY if saved is not None and (saved / _COPY).is_dir() else None
        self._source = copy or self._locate(pipeline, trained_with.get("source", pipeline))
        try:
            # A first-release model has no copy. It names a folder that the user has put in place.
            if isinstance(self._source, Path) and (copy or saved is None):
                self._refuse_foreign_components(self._source)
            self._nlp = self._spacy.load(self._source, exclude=_UNUSED)
        except (OSError, ValueError) as error:
            raise NerkitError(f"The spaCy pipeline '{pipeline}' cannot be loaded: {error}") from error
        assigned = {name for pipe in self._nlp.pipe_names for name in self._nlp.get_pipe_meta(pipe).assigns}
        if assigned.isdisjoint({"token.tag", "token.pos"}):
            raise NerkitError(
                f"The spaCy pipeline '{pipeline}' gives no part-of-speech tags. "
                "Name one that has a tagger or a morphologizer, such as en_core_web_sm."
            )
        self._version = self._nlp.meta["version"]
        if trained_with.get("version", self._version) != self._version:
            logger.warning(
                "The model was trained with version %s of the spaCy pipeline '%s' and this is %s, "
                "so its tags may differ.",
                trained_with["version"],
                pipeline,
                self._version,
            )

    @override
    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[str]]:
        # spaCy refuses empty words and lone surrogates.
        cleaned = ([word.encode(errors="replace").decode() or " " for word in words] for words in sentences)
        docs = (self._spacy.tokens.Doc(self._nlp.vocab, words=words) for words in cleaned)
        return [[token.tag_ or token.pos_ for token in doc] for doc in self._nlp.pipe(docs)]

    @override
    def save(self, folder: Path) -> None:
        record = {"version": self._version}
        if isinstance(self._source, Path):
            # Loaded anew, since the vocabulary of the one in use has every word that it has tagged.
            unused = self._spacy.load(self._source, exclude=_UNUSED)
            defaults = self._spacy.blank(unused.lang).config
            unused.config.update({section: defaults[section] for section in _TRAINING_SECTIONS})
            folder.mkdir(parents=True, exist_ok=True)
            unused.to_disk(folder / _COPY)
        else:
            record["source"] = self._source
        write_json(folder / "spacy.json", record)

    def _refuse_foreign_components(self, folder: Path) -> None:
        """Another library's component may read a pickle or call a server, which no model folder may do."""
        config = self._spacy.util.load_config(folder / "config.cfg")
        for name in config["nlp"]["pipeline"]:
            if name in _UNUSED:
                continue
            factory = self._spacy.registry.get("factories", config["components"][name]["factory"])
            if not factory.__module__.startswith("spacy."):
                raise NerkitError(
                    f"The spaCy pipeline in {folder} has the component '{name}', which is not spaCy's own, "
                    "so a model cannot hold a copy of it. Install it with 'spacy package', and give its name."
                )

    def _locate(self, pipeline: str, recorded: str) -> str | Path:
        # Given any other package's name, spacy.load would import it, and a model must not choose code to run.
        for name in (recorded, pipeline):
            if name in self._spacy.util.get_installed_models():
                return name
        for folder in map(Path, (recorded, pipeline)):
            if (folder / "config.cfg").is_file():
                return folder.resolve()
        fix = f"Put its folder at {recorded}"
        if recorded.isidentifier():
            fix = f"Install it with: python -m spacy download {recorded}"
        raise NerkitError(f"The spaCy pipeline '{pipeline}' is neither installed nor a folder. {fix}")


def _read_record(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / "spacy.json").read_text(encoding="utf-8")))
    except (OSError, ValueError, TypeError) as error:
        raise NerkitError(
            f"{folder}: the part-of-speech tagger cannot be read ({error}). Copy the model folder again."
        ) from error
