"""WebAnno TSV 3, which INCEpTION and WebAnno export."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataError, DataFile, Evidence, FileReader, Mention, Place, Sample, locate, option_for

Span = tuple[int, int]

_FORMAT = re.compile(r"\s*#FORMAT=WebAnno TSV 3")
_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_ROW = re.compile(r"\d+-\d+(?P<sub_token>\.\d+)?\t(?P<start>\d{1,9})-(?P<end>\d{1,9})\t(?P<rest>.*)")
_STACKED = re.compile(r"(?:\\.|[^|])+")
_VALUE = re.compile(r"((?:\\.|[^\\])*?)(?:\[(\d+)\])?")
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|->|[][\\|_;*\"'tnrfb\x00-\x1f])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
# The built-in layers other than NamedEntity are about grammar or layout.
_BUILT_IN = ("de.tudarmstadt.ukp.dkpro.core.api.", "org.dkpro.core.api.")
_LONGEST_TEXT = 50_000_000


@dataclass
class _Layer:
    """A span layer. ``columns`` has each feature's position among a row's cells, and leaves out slots."""

    type_name: str
    columns: dict[str, int]

    @property
    def name(self) -> str:
        return self.type_name.rpartition(".")[2]


@dataclass
class _Row:
    """A token, or the part of one that an annotation covers. ``span`` is as the file gives it."""

    place: Place
    span: Span
    text: str
    cells: list[str]
    is_token: bool


@dataclass
class _Sentence:
    place: Place
    lines: list[str] = field(default_factory=list)
    rows: list[_Row] = field(default_factory=list)


@DatasetReader.register("webanno")
class WebAnnoReader(FileReader):
    """WebAnno TSV 3, as INCEpTION exports it: a document a file, with stacked and sub-token spans.

    Give it one version of a project's documents, such as ``export.zip/curation``. It reads span layers, but
    no chains or slots. The feature ``identifier`` goes to ``concepts``, and other features to ``attributes``.
    The unrecorded white space between sentences becomes a line break and spaces, of the same length.

    Args:
        layer: The one span layer to read, such as ``NamedEntity``. By default, that and all custom ones.
        feature: The feature that holds the label. By default ``value``, ``label``, or a layer's only one.
    """

    suffixes = (".tsv", ".tsv3")

    def __init__(self, layer: str | None = None, feature: str | None = None) -> None:
        self.layer = layer
        self.feature = feature

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> Evidence:
        return Evidence.DECLARED if _FORMAT.match(sample.text) else Evidence.NONE

    @override
    def read_files(self, files: Sequence[DataFile]) -> Iterator[Document]:
        seen_layers: set[str] = set()
        for file in files:
            with file.at():
                layers, sentences = _parse(file)
                seen_layers.update(name for layer in layers for name in (layer.name, layer.type_name))
                yield self._document(file, layers, sentences)
        # An export leaves out the layers that a document does not use, so one file without it proves nothing.
        if self.layer and seen_layers and self.layer not in seen_layers:
            choices = option_for("layer", *sorted(name for name in seen_layers if "." not in name))
            raise DataError(f"no file has a layer '{self.layer}'. Use {choices}.", files[0].at())

    def _document(self, file: DataFile, layers: list[_Layer], sentences: list[_Sentence]) -> Document:
        text, sentence_spans, rows = _lay_out(sentences)
        mentions = [
            mention for layer in self._entity_layers(layers, file) for mention in self._mentions(layer, rows)
        ]
        tokens = [row for row in rows if row.is_token]
        # A project's export holds each document as it was imported, before anybody worked on it.
        is_untouched = file.path.stem == "INITIAL_CAS" and not mentions
        return Document(
            text,
            None if is_untouched else locate(text, mentions, "code_points"),
            None if str(file.path) == "-" else file.name,
            tokens=[token.span for token in tokens],
            sentences=sentence_spans,
            pos=_pos_tags(layers, tokens),
        )

    def _entity_layers(self, layers: list[_Layer], file: DataFile) -> list[_Layer]:
        if self.layer:
            chosen = [layer for layer in layers if self.layer in (layer.name, layer.type_name)]
        else:
            chosen = [
                layer
                for layer in layers
                if layer.name == "NamedEntity" or not layer.type_name.startswith(_BUILT_IN)
            ]
        # This is no error, because an export leaves out the layers that a document does not use.
        if not chosen:
            wanted = f"'{self.layer}'" if self.layer else "of entities"
            names = [layer.name for layer in layers]
            message = f"it has no layer {wanted}, so no entities. Its layers are {names}."
            file.at().warn("no entity layer", message)
        elif len(chosen) > 1:
            names = [layer.name for layer in chosen]
            message = f"all of {names} are read. To read one, add {option_for('layer', *names)}."
            file.at().warn("several layers", message)
        return chosen

    def _label_feature(self, layer: _Layer) -> str | None:
        """The feature that holds the labels, or None where the layer's name is the label."""
        features = [feature for feature in layer.columns if feature not in ("", "identifier")]
        if self.feature in layer.columns:
            return self.feature
        usual = [feature for feature in features if feature.lower() in ("value", "label")] or features
        if len(usual) > 1 or (self.feature and features):
            raise ValueError(
                f"the layer '{layer.name[:60]}' has the features {features[:10]}. Name the one that holds "
                f"the labels: add {option_for('layer', layer.name)} and "
                f"{option_for('feature', *features)}"
            )
        return usual[0] if usual else None

    def _mentions(self, layer: _Layer, rows: list[_Row]) -> Iterator[Mention]:
        label_feature = self._label_feature(layer)
        for place, span, values in _annotations(layer, rows):
            if span[0] == span[1]:
                place.warn("empty span", "left out: the annotation covers no characters.")
                continue
            label = values.pop(label_feature or "", None)
            if label_feature and not label:
                place.warn("no label", f"its '{label_feature}' is not set, so it is labelled '{layer.name}'.")
            mention = Mention(label or layer.name, [span], place)
            if concept := values.pop("identifier", None):
                mention.meta["concepts"] = [concept]
            if values:
                mention.meta["attributes"] = values
            yield mention


def _parse(file: DataFile) -> tuple[list[_Layer], list[_Sentence]]:
    if not _FORMAT.match(file.head()):
        raise DataError(
            "it does not start with '#FORMAT=WebAnno TSV 3'. Export it in that format.", file.at()
        )
    layers: list[_Layer] = []
    sentences: list[_Sentence] = []
    cell_count = 0
    for number, line in file.lines():
        place = file.at(number)
        if line.startswith("#Text="):
            if not sentences or sentences[-1].rows:
                sentences.append(_Sentence(place))
            # A tab in the text is escaped, so these are a spreadsheet's empty cells.
            sentences[-1].lines.append(_unescape(line.removeprefix("#Text=").rstrip("\t")))
        elif sentences and line.startswith(("#FORMAT=", "#T_")):
            raise DataError("a second header starts here. Keep each document in a file of its own.", place)
        elif declaration := _LAYER.match(line):
            type_name, *features = declaration[2].strip().split("|")
            features = features or [""]  # A layer without features still has a column.
            # A slot takes two columns: its role, and then the name of its target's type.
            columns = {
                feature: column
                for column, feature in enumerate(features, cell_count)
                if not feature.startswith("ROLE_") and "." not in feature
            }
            if declaration[1] == "SP" and columns:
                layers.append(_Layer(type_name, columns))
            cell_count += len(features)
        elif line.strip() and not line.startswith("#"):
            if not sentences:
                raise DataError("a token comes before the first '#Text=' line.", place)
            sentences[-1].rows.append(_row(line, cell_count, place))
    return layers, sentences


def _row(line: str, cell_count: int, place: Place) -> _Row:
    found = _ROW.fullmatch(line)
    if not found:
        raise DataError(f"{line[:60]!r} is not a token's row, such as '1-2<tab>4-8<tab>word<tab>_'.", place)
    text, *cells = found["rest"].split("\t")
    cells = [cell.strip() for cell in cells]
    # Exports end each row with a tab.
    if len(cells) < cell_count or any(cells[cell_count:]):
        raise DataError(f"the row does not have the {cell_count} cell(s) that the header declares.", place)
    return _Row(place, (int(found["start"]), int(found["end"])), text, cells, not found["sub_token"])


def _unescape(escaped: str) -> str:
    def character(found: re.Match[str]) -> str:
        return chr(int(found[1][1:], 16)) if found[1][0] == "u" else _CONTROLS.get(found[1], found[1])

    # Versions 3.0 and 3.1 escape as Java does, with two escapes for an emoji.
    return _ESCAPE.sub(character, escaped).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _lay_out(sentences: list[_Sentence]) -> tuple[str, list[Span], list[_Row]]:
    """The document's text, its sentences, and its rows with their spans in code points of that text.

    The format does not record what lay between sentences. A line break and spaces of the same length
    stand for it, so that offsets are those of the original text.
    """
    pieces: list[str] = []
    sentence_spans = []
    rows = []
    length = 0  # Of the pieces, in code points.
    previous_end = 0  # Of the previous sentence, as the file counts.
    for sentence in sentences:
        text = "\n".join(sentence.lines)
        if not sentence.rows:
            raise DataError("the sentence has no tokens. Is the file cut short?", sentence.place)
        if not sentence.rows[-1].text.endswith(" "):
            text = text.rstrip(" ")  # A sentence ends with its last token, so an editor added these.
        first = sentence.rows[0]
        start = first.span[0] - (len(text) - len(text.lstrip()) if first.text.strip() else 0)
        if start > _LONGEST_TEXT:
            raise DataError(f"the offset is past the limit of {_LONGEST_TEXT:,} characters.", first.place)
        # Scripts that write this format sometimes count from 0 again in each sentence.
        gap = start - previous_end if start >= previous_end else int(bool(pieces))
        pieces += ["\n"[:gap].ljust(gap), text]
        length += gap
        positions = _positions(text, start, sentence.rows)
        for row in sentence.rows:
            span = (length + positions[row.span[0]], length + positions[row.span[1]])
            rows.append(_Row(row.place, span, row.text, row.cells, row.is_token))
        if text[max(positions[row.span[1]] for row in sentence.rows) :].strip():
            if sentence is sentences[-1]:
                message = (
                    "the end of the last sentence has no rows, so the file is cut short. Export it again."
                )
                raise DataError(message, sentence.place)
            sentence.place.warn("tokens missing", "the end of the sentence has no rows.")
        sentence_spans.append((length, length + len(text)))
        length += len(text)
        previous_end = max(positions)
    return "".join(pieces), sentence_spans, rows


def _positions(text: str, start: int, rows: list[_Row]) -> dict[int, int]:
    """For each of the file's offsets in a sentence that begins at ``start``, its position in ``text``.

    The format counts UTF-16 units. Scripts that write it often count code points, and the tokens show which.
    """

    def fits(row: _Row, positions: dict[int, int]) -> bool:
        if not all(offset in positions for offset in row.span) or row.span[0] > row.span[1]:
            return False
        covered = text[positions[row.span[0]] : positions[row.span[1]]]
        return covered == row.text or covered == _unescape(row.text)

    utf16_lengths = [2 if ord(character) > 0xFFFF else 1 for character in text]
    misfits = []
    for lengths in (utf16_lengths, [1] * len(text)):
        positions = {offset: index for index, offset in enumerate(accumulate(lengths, initial=start))}
        misfits.append(next((row for row in rows if not fits(row, positions)), None))
        if misfits[-1] is None:
            return positions
    row = misfits[0] or rows[0]
    raise DataError(
        f"the token {row.text[:60]!r} is not at {row.span[0]}-{row.span[1]} in its sentence's '#Text='. "
        "Was the file edited after it was exported?",
        row.place,
    )


def _annotations(layer: _Layer, rows: list[_Row]) -> list[tuple[Place, Span, dict[str, str]]]:
    """A layer's annotations: where each first appears, its span, and the features that are set.

    A cell stacks values with ``|``. An annotation that covers several rows has the same ``[number]`` in each.
    """
    annotations: dict[object, tuple[Place, Span, dict[str, str]]] = {}
    for row in rows:
        for feature, column in layer.columns.items():
            stacked = [] if row.cells[column] == "_" else _STACKED.findall(row.cells[column])
            for position, entry in enumerate(stacked):
                found = _VALUE.fullmatch(entry)
                value, number = found.groups() if found else (entry, None)
                key = number or (row.place, position)
                place, span, values = annotations.get(key, (row.place, row.span, {}))
                is_set = value not in ("*", "_", "")
                if is_set and values.setdefault(feature, _unescape(value)) != _unescape(value):
                    message = f"the annotation [{number}] has another value than on line {place.line}."
                    raise DataError(message, row.place)
                annotations[key] = (place, (min(span[0], row.span[0]), max(span[1], row.span[1])), values)
    return list(annotations.values())


def _pos_tags(layers: list[_Layer], tokens: list[_Row]) -> list[str] | None:
    """The tags of the built-in POS layer, if every token has one."""
    for layer in layers:
        if layer.name == "POS" and layer.type_name.startswith(_BUILT_IN):
            tags = {span: values.get("PosValue", "") for _, span, values in _annotations(layer, tokens)}
            in_order = [tags.get(token.span, "") for token in tokens]
            return in_order if all(in_order) else None
    return None
