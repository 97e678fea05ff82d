"""Knowtator's stand-off XML, in version 1 (which eHOST also writes) and version 2."""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal
from xml.etree.ElementTree import Element

from overrides import override

from nerkit import DatasetReader, Document
from nerkit.data import DataError, DataFile, Evidence, FileReader, Mention, Place, Sample, locate, option_for

_PROLOG = r"(?s)\s*(?:(?:<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^<>]*>)\s*)*+"
_VERSION_1 = re.compile(_PROLOG + r"<annotations\s[^<>]*textSource")
_VERSION_2 = re.compile(_PROLOG + r"<knowtator-project\b.*?<document\b")
_ENDING = re.compile(r"(?i)(\.knowtator)?\.xml(\.gz)?$")
# Version 2 gives a class's address, where the ontology itself has an id such as CL:0000540.
_OBO_ADDRESS = re.compile(r"^https?://purl\.obolibrary\.org/obo/(\w+)_")
# Where eHOST and Knowtator 2 keep the texts, and where CRAFT does, seen from the annotations' folder.
_TEXT_FOLDERS = ("../corpus", "../Articles", "../../../articles/txt", "../../../../articles/txt")


@dataclass
class _Annotation:
    place: Place
    spans: list[tuple[int, int]]
    quote: str
    class_id: str
    class_name: str
    annotator: str
    slots: dict[str, str] = field(default_factory=dict)


@DatasetReader.register("knowtator")
@dataclass(eq=False)
class KnowtatorReader(FileReader):
    """Knowtator 1 or 2, as in CRAFT and eHOST: XML files that name their texts, with discontinuous spans.

    It finds the texts where eHOST, Knowtator and CRAFT keep them. If several annotators marked the same
    passages, ``annotator`` must choose one. A class's id is a concept, and ``label_from=prefix`` makes its
    ontology the label.

    Args:
        texts: The folder of the texts, if they are not beside the XML files or among the files that are read.
        label_from: Whether a label is its class's ``name``, its ``id``, or the ``prefix`` of that, such as
            CHEBI. The id stands in where a class has no name.
        annotator: Read only the annotations of this annotator.
    """

    suffixes = (".xml",)
    companions = (".txt",)

    texts: str | None = None
    label_from: Literal["name", "id", "prefix"] = "name"
    annotator: str | None = None

    @classmethod
    @override
    def recognizes(cls, sample: Sample) -> Evidence:
        is_annotation = _VERSION_1.match(sample.text) or _VERSION_2.match(sample.text)
        return Evidence.DECLARED if is_annotation or _annotations_beside(sample.file) else Evidence.NONE

    @override
    def read_files(self, files: Sequence[DataFile]) -> Iterator[Document]:
        texts = [file for file in files if not _is_xml(file)]
        texts_by_name = defaultdict(list)
        for text in texts:
            texts_by_name[text.path.name].append(text)
        annotation_files = {file.path: file for file in files if _is_xml(file)}
        for beside in filter(None, map(_annotations_beside, texts)):
            annotation_files.setdefault(beside.path, beside)
        used = set()
        for file in annotation_files.values():
            with file.at():
                for text_name, annotations in _parse(file):
                    text = self._find_text(file, text_name, texts_by_name)
                    used.add(text.path.resolve())
                    id = PurePosixPath(file.name).parent / DataFile(text.path).name
                    yield self._document(text.text(), annotations, str(id))
        for text in texts:
            if text.path.resolve() not in used:
                with text.at() as place:
                    place.warn("no annotation file", "no XML file names it, so it is read as unannotated.")
                    yield Document(text.text(), id=text.name)

    def mentions(self, file: DataFile) -> list[Mention]:
        """What all annotators marked in a file, for a corpus that has several files for one text."""
        return [self._mention(annotation) for _, annotations in _parse(file) for annotation in annotations]

    def _find_text(self, file: DataFile, stated: str, listed: Mapping[str, list[DataFile]]) -> DataFile:
        # Only the last part counts, so that an annotation file cannot ask for any file on the machine.
        stems = [PureWindowsPath(stated).name, _ENDING.sub("", file.path.name)]
        names = [name for stem in stems if stem for name in (stem, f"{stem}.txt")]
        if self.texts:
            folder = Path(self.texts).expanduser().absolute()
            anchor = DataFile(folder, encoding=file.encoding)
            candidates = [anchor.near(f"{folder.name}/{name}") for name in names]
        else:
            candidates = [file.near(name) for name in names]
            candidates += [listed[name][0] for name in names if len(listed.get(name, ())) == 1]
            candidates += [file.near(f"{folder}/{name}") for folder in _TEXT_FOLDERS for name in names]
        for text in candidates:
            if text and text.path.name != file.path.name:
                return text
        raise DataError(
            f"its text {names[0][:80]!r} is missing. Put it beside this file, or name its folder with "
            "--option texts=FOLDER."
        )

    def _document(self, text: str, annotations: list[_Annotation], id: str) -> Document:
        annotators = sorted({annotation.annotator for annotation in annotations} - {""})
        if self.annotator and annotations and self.annotator not in annotators:
            message = f"'{self.annotator}' annotated nothing in it. Its annotators are {annotators[:10]}."
            annotations[0].place.warn("annotator missing", message)
            return Document(text, id=id)
        if len(annotators) > 1 and not self.annotator:
            choices = option_for("annotator", *annotators)
            if _is_annotated_twice(annotations) and self.purpose != "tagging":
                raise DataError(
                    "several annotators marked the same passages, and where they differ their entities would "
                    f"pass for nested ones. Choose one with {choices}.",
                    annotations[0].place,
                )
            message = f"the work of all of {annotators[:10]} is read. To read one, add {choices}."
            annotations[0].place.warn("several annotators", message)
        mentions = []
        for annotation in annotations:
            if self.annotator and annotation.annotator != self.annotator:
                continue
            if annotation.spans:
                mentions.append(self._mention(annotation))
            else:
                annotation.place.warn("no span", "left out: the annotation has no span.")
        # Both versions are written in Java. The quoted texts overrule this where a script wrote the file.
        return Document(text, locate(text, mentions, "utf16"), id)

    def _mention(self, annotation: _Annotation) -> Mention:
        concept = _OBO_ADDRESS.sub(r"\1:", annotation.class_id)
        labels = {
            "name": annotation.class_name,
            "id": annotation.class_id,
            "prefix": concept.partition(":")[0],
        }
        label = labels[self.label_from] or annotation.class_id
        mention = Mention(label, annotation.spans, annotation.place, annotation.quote)
        # A class such as Person is only a label.
        if ":" in concept or concept not in ("", label):
            mention.meta["concepts"] = [concept]
            if annotation.class_name not in ("", annotation.class_id):
                mention.meta["concept_name"] = annotation.class_name
        if annotation.slots:
            mention.meta["attributes"] = annotation.slots
        return mention


def _is_annotated_twice(annotations: list[_Annotation]) -> bool:
    """Whether annotators each did the whole text, as opposed to adding to one another's work, as in CRAFT."""
    annotators_by_spans = defaultdict(set)
    for annotation in annotations:
        if annotation.annotator and annotation.spans:
            annotators_by_spans[tuple(sorted(annotation.spans))].add(annotation.annotator)
    shared_count = sum(len(annotators) > 1 for annotators in annotators_by_spans.values())
    return shared_count * 4 > len(annotators_by_spans)


def _is_xml(file: DataFile) -> bool:
    """Whether a file is one of annotations, and not a text, which may have any suffix or none."""
    return file.suffix == ".xml" or str(file.path) == "-"


def _annotations_beside(text: DataFile) -> DataFile | None:
    if text.suffix != ".txt":
        return None
    return text.beside(".txt.knowtator.xml") or text.beside(".knowtator.xml")


def _parse(file: DataFile) -> Iterator[tuple[str, list[_Annotation]]]:
    """The name of each text that a file annotates, with its annotations."""
    head = file.head()
    if _VERSION_1.match(head):
        places = _places(file, "annotation")
        for _, root in file.elements("annotations"):
            yield root.get("textSource", ""), _version_1(root, places)
    elif _VERSION_2.match(head):
        # Some early releases of version 2 gave the element another name.
        tag = "conceptAnnotation" if "<conceptAnnotation" in head else "annotation"
        places = _places(file, tag)
        for _, document in file.elements("document"):
            annotations = [_version_2(element, next(places)) for element in document.iter(tag)]
            yield document.get("text-file") or document.get("id", ""), annotations
    elif "<knowtator-project" in head or "<eHOST_Project" in head:
        file.at().warn("file left out", "not read: it holds a project's settings.")
    else:
        raise DataError("it starts with neither <annotations textSource=...> nor <knowtator-project>.")


def _places(file: DataFile, tag: str) -> Iterator[Place]:
    """The line of each annotation, from a second reading: elements within a larger one do not know theirs."""
    yield from (place for place, _ in file.elements(tag))
    # Elements of that name inside one another are counted once.
    yield from itertools.repeat(file.at())


def _version_1(root: Element, places: Iterator[Place]) -> list[_Annotation]:
    class_mentions = {element.get("id"): element for element in root.iter("classMention")}
    slots = _slots(root)
    annotations = []
    is_ehost = False
    for element in root.iter("annotation"):
        place = next(places)
        mention_id = _child_attribute(element, "mention", "id")
        is_ehost = is_ehost or mention_id.startswith("EHOST")
        class_mention = class_mentions.get(mention_id)
        if class_mention is None:
            raise DataError(f"no <classMention> gives the class of the mention {mention_id[:60]!r}.", place)
        spans = _spans(element, place)
        quote = element.findtext("spannedText", "")
        slot_ids = [slot.get("id") for slot in class_mention.iter("hasSlotMention")]
        annotation = _Annotation(
            place,
            spans,
            quote.replace(" ... ", " ") if len(spans) > 1 else quote,
            class_id=_child_attribute(class_mention, "mentionClass", "id"),
            class_name=class_mention.findtext("mentionClass", "").strip(),
            annotator=element.findtext("annotator", "").strip(),
            slots=dict(slots[id] for id in slot_ids if id in slots),
        )
        annotations.append(annotation)
    # eHOST, and the scripts that write for it, put the annotated text where the class's name belongs.
    if is_ehost or all(map(_repeats_its_text, annotations)):
        for annotation in annotations:
            annotation.class_name = ""
    return annotations


def _repeats_its_text(annotation: _Annotation) -> bool:
    is_concept = ":" in annotation.class_id  # The name of a concept is often the very word.
    return annotation.class_name.split() == annotation.quote.split() and not is_concept


def _slots(root: Element) -> dict[str | None, tuple[str, str]]:
    """The name and value of each slot, by its id. Complex slots are relations, which are not read."""
    slots = {}
    for element in root:
        if element.tag.endswith("SlotMention") and element.tag != "complexSlotMention":
            values = [value.get("value", "") for value in element.iter(f"{element.tag}Value")]
            slots[element.get("id")] = (_child_attribute(element, "mentionSlot", "id"), ", ".join(values))
    return slots


def _version_2(element: Element, place: Place) -> _Annotation:
    quotes = [span.text or "" for span in element.iter("span")]
    return _Annotation(
        place,
        _spans(element, place),
        " ".join(quotes) if all(quotes) else "",
        class_id=_child_attribute(element, "class", "id"),
        class_name=_child_attribute(element, "class", "label") or element.findtext("class", "").strip(),
        annotator=element.get("annotator", ""),
    )


def _spans(annotation: Element, place: Place) -> list[tuple[int, int]]:
    try:
        return [(int(span.get("start", "")), int(span.get("end", ""))) for span in annotation.iter("span")]
    except ValueError as error:
        raise DataError("a <span> needs a start and an end that are whole numbers.", place) from error


def _child_attribute(element: Element, tag: str, attribute: str) -> str:
    child = element.find(tag)
    return "" if child is None else child.get(attribute, "").strip()
